"""The demo's stores, and an agent that goes on writing to them."""
