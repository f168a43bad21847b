<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-trainyard-configuration">
    <comment>Trainyard configuration</comment>
    <sub-class-of type="text/plain"/>
    <icon name="trainyard"/>
    <glob pattern="*.trainyard.yaml" weight="60"/>
  </mime-type>
</mime-info>
