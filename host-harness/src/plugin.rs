use std::path::Path;

use wasmtime::{Cache, CacheConfig, Config, Engine, InstancePre, Linker, Module, UnknownImportError};

use crate::vm::Host;
use crate::{Fault, abi};

/// A compiled module whose imports all resolve. Cheap to clone, and shared between threads.
#[derive(Clone)]
pub struct Plugin(pub(crate) InstancePre<Host>);

impl Plugin {
    /// Compiles `wasm`, or takes the machine code from `cache`, an absolute directory, if it was compiled before.
    pub fn compile(wasm: &[u8], cache: &Path) -> Result<Self, Fault> {
        Self::with(wasm, cache, &mut Config::new())
    }

    /// As [`Self::compile`], into slower code that counts its [instructions](crate::Proxy::instructions).
    pub fn compile_counting(wasm: &[u8], cache: &Path) -> Result<Self, Fault> {
        Self::with(wasm, cache, Config::new().consume_fuel(true))
    }

    fn with(wasm: &[u8], cache: &Path, config: &mut Config) -> Result<Self, Fault> {
        link(wasm, cache, config).map(Self).map_err(|error| match error.downcast_ref::<UnknownImportError>() {
            Some(import) => Fault::Import(format!("{}.{}", import.module(), import.name())),
            None => Fault::Load(format!("{error:#}")),
        })
    }

    /// The host functions that the module imports, as `module.name`.
    pub fn imports(&self) -> Vec<String> {
        let imports = self.0.module().imports();
        imports.map(|import| format!("{}.{}", import.module(), import.name())).collect()
    }
}

fn link(wasm: &[u8], directory: &Path, config: &mut Config) -> wasmtime::Result<InstancePre<Host>> {
    let mut cache = CacheConfig::new();
    cache.with_directory(directory);
    let engine = Engine::new(config.cache(Some(Cache::new(cache)?)))?;
    let module = Module::from_binary(&engine, wasm)?;
    if module.get_export("proxy_abi_version_0_2_1").is_none() {
        wasmtime::bail!("it does not export proxy_abi_version_0_2_1");
    }
    let mut linker = Linker::new(&engine);
    abi::define(&mut linker)?;
    linker.instantiate_pre(&module)
}
