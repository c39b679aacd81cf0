//! Writes Envoy's config around the module, and runs Envoy.

pub mod export;
mod gateway;
mod process;
pub mod resource;
mod url;

pub use gateway::{Callout, Gateway, Route, write_live};
pub use process::{Envoy, Error, Folder, program};
pub use url::{Url, UrlError};
