<component name="ProjectRunConfigurationManager">
  <configuration default="false" name="Server" type="Application" factoryName="Application">
    <option name="MAIN_CLASS_NAME" value="com.acme.Server" />
    <module name="shop.main" />
    <option name="VM_PARAMETERS" value="-Xmx1g -Dgreeting=&quot;grüß dich&quot;" />
    <method v="2">
      <option name="Make" enabled="true" />
    </method>
  </configuration>
</component>
