<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.memdesk.Memdesk</id>
  <name>Memdesk</name>
  <summary>Browse, search and correct what your AI agents remember</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Memdesk works in place on the sessions, memory files, discovery caches and insights of AI agents, and stays in
      sync while they run. One search covers them all, and every edit can be undone.
    </p>
  </description>
  <launchable type="desktop-id">app.memdesk.Memdesk.desktop</launchable>
  <provides>
    <binary>memdesk</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.2.0" date="2026-12-30"/>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
