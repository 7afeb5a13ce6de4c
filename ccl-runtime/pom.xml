<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ccl-runtime</artifactId>
  <description>Rendezvous, liveness, the engine, host kernels, and the shared-memory and TCP transports</description>

  <dependencies>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>ccl-selector</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <!-- Puts the version where ranks can compare it. -->
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
    <plugins>
      <!-- The optional C kernels. Without a compiler the build goes on, and Java does their work. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="kernels" value="${project.build.outputDirectory}/io/jccl/runtime/kernel"/>
                <mkdir dir="${kernels}"/>
                <apply executable="cc" dest="${kernels}" osfamily="unix" failifexecutionfails="false">
                  <arg line="-O3 -Wall -Wextra -ffp-contract=off -fno-trapping-math -shared -fPIC -s -o"/>
                  <targetfile/>
                  <srcfile/>
                  <fileset file="src/main/c/kernels.c"/>
                  <mergemapper to="libjccl-${os.arch}.so"/>
                </apply>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
