"""Crystalyse: discoveries, notes, insights, profiles and sessions."""
