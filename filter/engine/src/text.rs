//! Keeps text from agents and operators short and inert.

/// At most `limit` bytes of the text, cut between characters.
pub(crate) fn clip(text: &str, limit: usize) -> &str {
    text.get(..text.floor_char_boundary(limit)).unwrap_or_default()
}

/// The clipped text on one line of printable ASCII, with every other character escaped.
pub(crate) fn printable(text: &str, limit: usize) -> String {
    let kept = clip(text, limit);
    let mut out = String::with_capacity(kept.len());
    for character in kept.chars() {
        match character {
            ' '..='~' => out.push(character),
            _ => out.extend(character.escape_default()),
        }
    }
    if kept.len() < text.len() {
        out.push_str("...");
    }
    out
}

/// The lower-case words of a name in any casing: `getHTTPBody2` gives `get`, `http` and `body`.
pub(crate) fn words(name: &str) -> String {
    let mut out = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    let mut rest = name.chars().peekable();
    while let Some(current) = rest.next() {
        if current.is_alphabetic() {
            let begins_word = !previous.is_alphabetic()
                || current.is_uppercase() && (previous.is_lowercase() || rest.peek().is_some_and(|c| c.is_lowercase()));
            if begins_word && !out.is_empty() {
                out.push(' ');
            }
            // Go's decoder also folds these two into ASCII letters when it matches keys.
            out.push(match current {
                '\u{17f}' => 's',
                '\u{212a}' => 'k',
                _ => current.to_ascii_lowercase(),
            });
        }
        previous = current;
    }
    out
}
