//! The `tools` section: the operator's account of tools, by name glob.

use std::collections::BTreeMap;

use remit_engine::action::{Mapping, ToolMap};

use crate::Error;

pub(crate) type Section = BTreeMap<String, Mapping>;

pub(crate) fn compile(section: &Section) -> Result<ToolMap, Error> {
    let mut map = ToolMap::default();
    for (glob, mapping) in section {
        map.add(glob, mapping).map_err(|error| Error::invalid(&format!("tools.{glob}"), error))?;
    }
    Ok(map)
}
