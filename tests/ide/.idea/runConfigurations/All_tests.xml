<component name="ProjectRunConfigurationManager">
  <configuration default="false" name="All tests" type="JUnit" factoryName="JUnit">
    <module name="shop.test" />
    <option name="PACKAGE_NAME" value="com.acme" />
    <option name="TEST_OBJECT" value="package" />
    <method v="2">
      <option name="Make" enabled="true" />
    </method>
  </configuration>
</component>
