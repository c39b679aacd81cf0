//! Whether a glob in a call could expand to a name that the engine knows.
//!
//! The glob is untrusted and may be long, and the name is short. So the glob is read once, against
//! the set of positions in the name that it may have reached.

/// Bit `n` is set when the first `n` units of the name may have been matched.
pub(super) type Reached = u128;

/// The characters that make a word a glob.
pub(super) const SIGNS: [char; 3] = ['*', '?', '['];

/// Whether one segment of a shell glob matches the name. Only a literal dot matches a leading dot.
pub(super) fn matches(glob: &str, name: &str) -> bool {
    if name.starts_with('.') && !glob.starts_with(['.', '[']) {
        return false;
    }
    let mut reached: Reached = 1;
    let mut rest = glob;
    let mut may_close = true;
    while let Some(sign) = rest.chars().next().filter(|_| reached != 0) {
        rest = rest.get(sign.len_utf8()..).unwrap_or_default();
        let set = if sign == '[' && may_close { split_set(rest) } else { None };
        may_close &= sign != '[' || set.is_some();
        reached = match (sign, set) {
            ('*', _) => skip_any(reached),
            ('?', _) => step(reached, name.chars(), |_| true),
            (_, Some((set, after))) => {
                rest = after;
                step(reached, name.chars(), |it| in_set(set, it))
            }
            _ => step(reached, name.chars(), |it| it == sign),
        };
    }
    has(reached, name.chars().count())
}

/// Moves each position over one unit of the name, where that unit fits.
pub(super) fn step<T>(reached: Reached, units: impl Iterator<Item = T>, fits: impl Fn(T) -> bool) -> Reached {
    let units = units.take(Reached::BITS as usize - 1).enumerate();
    units.fold(0, |next, (at, unit)| if has(reached, at) && fits(unit) { next | 2 << at } else { next })
}

/// Every position from the first that was reached.
pub(super) fn skip_any(reached: Reached) -> Reached {
    reached | reached.wrapping_neg()
}

pub(super) fn has(reached: Reached, position: usize) -> bool {
    position < Reached::BITS as usize && reached >> position & 1 == 1
}

/// The inside of a bracket expression, and what follows it.
fn split_set(text: &str) -> Option<(&str, &str)> {
    let first = usize::from(text.starts_with(['!', '^'])) + 1;
    let mut in_class = false;
    let mut previous = ' ';
    let (end, _) = text.char_indices().find(|&(at, it)| {
        let closes = it == ']' && at >= first && !in_class;
        in_class = in_class && it != ']' || previous == '[' && it == ':';
        previous = it;
        closes
    })?;
    Some((text.get(..end)?, text.get(end + 1..)?))
}

/// Letter case is already folded, so a negated set or a named class is taken to hold anything.
fn in_set(set: &str, wanted: char) -> bool {
    let mut ranges = set.chars().zip(set.chars().skip(1)).zip(set.chars().skip(2));
    set.starts_with(['!', '^'])
        || set.contains("[:")
        || set.contains(wanted)
        || ranges.any(|((low, dash), high)| dash == '-' && (low..=high).contains(&wanted))
}
