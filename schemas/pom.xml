<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.graphmill</groupId>
    <artifactId>graphmill</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>graphmill-schemas</artifactId>
  <description>Tables and error codes, each declared once.</description>
</project>
