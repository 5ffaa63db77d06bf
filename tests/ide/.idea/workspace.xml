<?xml version="1.0" encoding="UTF-8"?>
<project version="4">
  <component name="PropertiesComponent"><![CDATA[{ "keyToString": { "last_opened_file_path": "<none>" } }]]></component>
  <component name="RunManager" selected="Application.Importer">
    <configuration name="Importer" type="Application" factoryName="Application" temporary="true">
      <option name="MAIN_CLASS_NAME" value="com.acme.Importer" />
      <option name="PROGRAM_PARAMETERS" value="$PROJECT_DIR$/prices.csv" />
    </configuration>
    <configuration default="true" type="JUnit" factoryName="JUnit">
      <option name="TEST_OBJECT" value="class" />
      <option name="VM_PARAMETERS" value="-ea -Xss4m" />
    </configuration>
    <configuration name="Staging" type="Remote">
      <option name="PORT" value="5005" />
    </configuration>
  </component>
</project>
