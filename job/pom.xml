<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.graphmill</groupId>
    <artifactId>graphmill</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>graphmill-job</artifactId>
  <description>Spark jobs, warehouse, command line and packaging.</description>

  <dependencies>
    <dependency>
      <groupId>dev.graphmill</groupId>
      <artifactId>graphmill-udfs</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
