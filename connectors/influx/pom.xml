<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-connectors</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>millrace-connector-influx</artifactId>
  <description>Writes records to InfluxDB.</description>
</project>
