<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.trainyard.Trainyard</id>
  <name>Trainyard</name>
  <summary>Fine-tune text models on your own data</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Trainyard trains text classifiers, taggers, scorers, embedders, generators and chat models on your own machine. In one window
      you edit the settings, watch the curves, compare runs, find where the model goes wrong and serve or export the best checkpoint.
    </p>
    <p>It needs no Python, GPU or account, and a run that is killed resumes where it was saved.</p>
  </description>
  <launchable type="desktop-id">app.trainyard.Trainyard.desktop</launchable>
  <provides>
    <binary>trainyard</binary>
    <mediatype>application/x-trainyard-configuration</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
