<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-databases</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>millrace-database-mysql</artifactId>
  <description>MySQL and MariaDB.</description>

  <dependencies>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <version>4.0.0</version>
    </dependency>
  </dependencies>
</project>
