//! Samples, and the lines of the table.

use std::fmt;

/// One value for each round, in order.
#[derive(Clone, Debug, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// Takes the difference within each round.
    pub fn less(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(one, other)| one - other).collect())
    }

    /// Takes the ratio within each round. Noise can make an added cost negative, which must not pass for a low ratio.
    pub fn over(&self, other: &Self) -> Self {
        let ratio = |(one, other): (&f64, &f64)| if *other > 0.0 { one / other } else { f64::INFINITY };
        Self(self.0.iter().zip(&other.0).map(ratio).collect())
    }

    pub fn times(&self, factor: f64) -> Self {
        Self(self.0.iter().map(|value| value * factor).collect())
    }

    pub fn median(&self) -> f64 {
        self.quartile(2)
    }

    /// By nearest rank.
    fn quartile(&self, number: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() * number / 4).copied().unwrap_or(f64::NAN)
    }
}

impl From<f64> for Samples {
    fn from(value: f64) -> Self {
        Self(vec![value])
    }
}

/// The median, then the first and third quartiles.
impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, median, high] = [1, 2, 3].map(|number| self.quartile(number));
        let digits = [100.0, 10.0, 0.1].iter().filter(|&&step| median.abs() < step).count();
        write!(f, "{median:.digits$}")?;
        if self.0.len() > 1 { write!(f, " ({low:.digits$} to {high:.digits$})") } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

pub struct Figure {
    /// It ends with the unit, unless it names a ratio.
    name: String,
    value: Samples,
    target: Target,
    /// The measurements that it was worked out from.
    basis: String,
}

impl Figure {
    pub const HEAD: &str = "| row | figure | measured | target | result | from |\n|---|---|---|---|---|---|";

    pub fn new(name: impl Into<String>, value: impl Into<Samples>, target: Target, basis: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), target, basis: basis.into() }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, value, target, basis } = self;
        let result = |meets: &dyn Fn(f64) -> bool| match [1, 2, 3].map(|number| meets(value.quartile(number))) {
            [true, true, true] => "met",
            [_, true, _] => "met, within the noise",
            [false, false, false] => "**missed**",
            [_, false, _] => "**missed**, within the noise",
        };
        let (target, result) = match *target {
            Target::AtMost(most) => (format!("≤ {most}"), result(&|value| value <= most)),
            Target::AtLeast(least) => (format!("≥ {least}"), result(&|value| value >= least)),
            Target::None => Default::default(),
        };
        write!(f, "| {name} | {value} | {target} | {result} | {basis} |")
    }
}

#[cfg(test)]
mod tests {
    use super::{Figure, Samples, Target};

    #[test]
    fn an_outlier_moves_neither_median_nor_quartiles() {
        assert_eq!(Samples(vec![900.0, 20.0, 30.0, 10.0, 40.0]).to_string(), "30.0 (20.0 to 40.0)");
    }

    #[test]
    fn a_figure_past_its_target_or_without_samples_is_missed() {
        let is_missed = |value: Samples, target| Figure::new("", value, target, "").to_string().contains("missed");
        assert!(is_missed(0.91.into(), Target::AtMost(0.9)));
        assert!(is_missed(29.0.into(), Target::AtLeast(30.0)));
        assert!(is_missed(Samples::default(), Target::AtMost(0.9)));
        assert!(is_missed(Samples::from(20.0).over(&(-1.0).into()), Target::AtMost(0.9)));
        assert!(!is_missed(0.9.into(), Target::AtMost(0.9)));
    }
}
