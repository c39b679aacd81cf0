//! The middle and the spread of a column.

use std::fmt;

/// The quartiles, by nearest rank.
pub struct Summary([f64; 3]);

impl Summary {
    pub fn of(samples: impl Iterator<Item = f64>) -> Self {
        let mut samples: Vec<_> = samples.collect();
        samples.sort_by(f64::total_cmp);
        let quartile = |number| samples.get(samples.len() * number / 4).copied();
        Self([1, 2, 3].map(|number| quartile(number).unwrap_or(f64::NAN)))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, median, high] = self.0;
        let digits = f.precision().unwrap_or(0);
        write!(f, "{median:.digits$} ({low:.digits$} to {high:.digits$})")
    }
}

#[cfg(test)]
mod tests {
    use super::Summary;

    #[test]
    fn an_outlier_moves_neither_median_nor_quartiles() {
        let summary = Summary::of([900.0, 2.0, 3.0, 1.0, 4.0].into_iter());
        assert_eq!(format!("{summary:.1}"), "3.0 (2.0 to 4.0)");
    }
}
