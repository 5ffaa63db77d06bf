//! What `java.lang.management` makes the JVM's own threads do: call listeners, and count the crossings of thresholds.
//!
//! A bean that is not laid out as expected counts as doing both.

use super::Answerer;
use crate::jvm::{Local, Result};

const MEMORY: &str = "Lsun/management/MemoryImpl;";
const HELPER: &str = "Lsun/management/ManagementFactoryHelper;";
const DIAGNOSTIC_COMMANDS: &str = "Lcom/sun/management/internal/DiagnosticCommandImpl;";
const EMITTER: &str = "Lsun/management/NotificationEmitterSupport;";

impl<'t> Answerer<'t> {
    /// A listener that has been removed counts too, since it may still be running.
    pub(super) fn has_management_listener(&mut self) -> bool {
        self.scan_listeners().unwrap_or(true)
    }

    pub(super) fn has_memory_threshold(&mut self) -> bool {
        self.scan_thresholds().unwrap_or(true)
    }

    fn scan_listeners(&mut self) -> Result<bool> {
        let env = self.env;
        let Some(emitter) = self.initialized_boot_class(EMITTER)? else { return Ok(false) };
        let mut beans = self.beans_of_memory("mgrs")?;
        beans.extend(self.static_object(HELPER, "memoryMBean")?);
        beans.extend(match env.is_java_8() {
            true => self.static_object(HELPER, "hsDiagCommandMBean")?,
            false => self.static_object(DIAGNOSTIC_COMMANDS, "diagCommandMBean")?,
        });
        let listeners = env.field(&emitter, "listenerList")?;
        for bean in beans.iter().filter(|bean| env.is_instance(bean, &emitter)) {
            let list = env.read(bean, listeners).object().ok_or("a bean is being made")?;
            if env.class_name(&env.class_of(&list))? != "java.util.Collections$EmptyList" {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn scan_thresholds(&mut self) -> Result<bool> {
        for pool in self.beans_of_memory("pools")? {
            for flag in ["usageSensorRegistered", "gcSensorRegistered"] {
                if self.read_named(&pool, flag)?.bits() != 0 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// An application gets its pools and collectors from these two arrays.
    fn beans_of_memory(&mut self, field: &str) -> Result<Vec<Local<'t>>> {
        let Some(array) = self.static_object(MEMORY, field)? else { return Ok(Vec::new()) };
        Ok(self.env.objects_in(&array)?.into_iter().flatten().collect())
    }

    fn static_object(&mut self, class: &str, field: &str) -> Result<Option<Local<'t>>> {
        let Some(class) = self.initialized_boot_class(class)? else { return Ok(None) };
        Ok(self.env.read(&class, self.env.field(&class, field)?).object())
    }
}
