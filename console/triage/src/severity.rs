//! A record's severity: the chance, by a logistic model, that a reviewer finds it worth their time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::feature::{Feature, features};

const SHIPPED_BIAS: f64 = -4.5;
const MAX_WEIGHT: f64 = 50.0;

/// In log-odds.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    pub bias: f64,
    /// By the feature's name. One that is left out has its shipped weight.
    pub features: BTreeMap<String, f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    #[error("{0:?} is no feature of severity")]
    Unknown(String),
    #[error("a weight must lie between -{MAX_WEIGHT} and {MAX_WEIGHT}")]
    Range,
}

impl Default for Weights {
    fn default() -> Self {
        Self { bias: SHIPPED_BIAS, features: BTreeMap::new() }
    }
}

impl Weights {
    pub fn of(&self, feature: Feature) -> f64 {
        self.features.get(feature.name()).copied().unwrap_or(feature.shipped_weight())
    }

    /// From 0 to 1.
    pub fn severity(&self, features: &[(Feature, f64)]) -> f64 {
        1.0 / (1.0 + (-self.log_odds(features)).exp())
    }

    pub(crate) fn log_odds(&self, features: &[(Feature, f64)]) -> f64 {
        self.bias + features.iter().map(|&(feature, value)| self.of(feature) * value).sum::<f64>()
    }

    pub fn check(&self) -> Result<(), WeightsError> {
        if let Some(name) = self.features.keys().find(|name| !Feature::ALL.iter().any(|it| it.name() == *name)) {
            return Err(WeightsError::Unknown(name.clone()));
        }
        let is_sound = self.features.values().chain([&self.bias]).all(|weight| weight.abs() <= MAX_WEIGHT);
        if is_sound { Ok(()) } else { Err(WeightsError::Range) }
    }
}
