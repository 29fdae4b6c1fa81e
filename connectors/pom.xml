<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>millrace-connectors</artifactId>
  <packaging>pom</packaging>
  <description>One module for each outside system, found through ServiceLoader.</description>

  <modules>
    <module>contract</module>
    <module>amqp</module>
    <module>aws</module>
    <module>http</module>
    <module>ibmmq</module>
    <module>influx</module>
    <module>kafka</module>
    <module>memory</module>
    <module>mqtt</module>
    <module>nats</module>
    <module>parquet</module>
    <module>zeromq</module>
  </modules>

  <properties>
    <aws.version>2.59.7</aws.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-connector-contract</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
