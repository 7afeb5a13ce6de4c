<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ccl-djl</artifactId>
  <description>Data-parallel training with DJL</description>

  <dependencies>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>ccl-train</artifactId>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>ccl-parallel</artifactId>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>ccl-runtime</artifactId>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>ai.djl.pytorch</groupId>
      <artifactId>pytorch-engine</artifactId>
      <version>0.36.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>ai.djl.pytorch</groupId>
      <artifactId>pytorch-jni</artifactId>
      <version>2.7.1-0.36.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>ai.djl.pytorch</groupId>
      <artifactId>pytorch-native-cpu</artifactId>
      <version>2.7.1</version>
      <classifier>linux-x86_64</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.17</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>ccl-cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- DJL's jars have no descriptors, so this one has only a name too. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>io.jccl.djl</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <additionalOptions>--no-fonts</additionalOptions>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 --enable-native-access=ALL-UNNAMED -Dai.djl.offline=true</argLine>
          <!-- Left to itself, DJL reports to its makers and downloads native libraries. -->
          <environmentVariables>
            <OPT_OUT_TRACKING>true</OPT_OUT_TRACKING>
            <DJL_OFFLINE>true</DJL_OFFLINE>
            <DJL_CACHE_DIR>${project.build.directory}/djl</DJL_CACHE_DIR>
            <OMP_NUM_THREADS>1</OMP_NUM_THREADS>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
