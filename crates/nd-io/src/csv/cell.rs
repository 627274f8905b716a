//! What the text of one cell stands for.

use super::DecimalMark;

const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nan"];
/// Space, no-break space, narrow no-break space, and the Swiss apostrophes.
const GROUP_SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

impl DecimalMark {
    pub(super) fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// A cell without the spaces around it, and without quotes that a space hid from the parser.
pub(super) fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

/// A trimmed cell. Bytes that are not UTF-8 are replaced.
pub(super) fn text(cell: &[u8]) -> String {
    trimmed(&String::from_utf8_lossy(cell)).to_owned()
}

/// The start of a cell, for a message.
pub(super) fn excerpt(cell: &[u8]) -> String {
    let text = text(cell);
    text.char_indices().nth(40).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Spells a trimmed cell as programs do, into `plain`, and says whether it is a number with this decimal mark.
pub(super) fn normalise(cell: &str, mark: DecimalMark, plain: &mut String) -> bool {
    plain.clear();
    if let Some(value) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell)) {
        plain.push(if value == 0 { '0' } else { '1' });
        return true;
    }
    let unsigned = match cell.strip_prefix(['-', '−']) {
        Some(rest) => {
            plain.push('-');
            rest
        }
        None => cell.strip_prefix('+').unwrap_or(cell),
    };
    let separates = |c: char| c == mark.other().symbol() || GROUP_SPACES.contains(&c);
    let whole_len = unsigned.find(|c: char| !c.is_ascii_digit() && !separates(c)).unwrap_or(unsigned.len());
    let (whole, rest) = unsigned.split_at(whole_len);
    match whole.chars().find(|&c| separates(c)) {
        None => plain.push_str(whole),
        Some(separator) if is_grouped(whole, separator) => plain.extend(whole.split(separator)),
        Some(_) => return false,
    }
    if let Some(fraction) = rest.strip_prefix(mark.symbol()) {
        plain.push('.');
        plain.push_str(fraction);
    } else {
        plain.push_str(rest);
    }
    !unsigned.starts_with(['-', '+']) && fast_float2::parse::<f64, _>(&plain).is_ok()
}

/// Whether digits come in threes, after one to three that do not start with 0.
fn is_grouped(whole: &str, separator: char) -> bool {
    whole.split(separator).enumerate().all(|(number, group)| {
        group.bytes().all(|byte| byte.is_ascii_digit())
            && if number == 0 {
                matches!(group.as_bytes(), [b'1'..=b'9', ..]) && group.len() <= 3
            } else {
                group.len() == 3
            }
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Missing,
    /// A number with either decimal mark, though not always the same number.
    Number,
    /// A number only with this decimal mark.
    NumberWith(DecimalMark),
    /// Text that starts as a number does, such as `12kg` or `<0.1`, or a formula's error, such as `#DIV/0!`.
    NearNumber,
    Word,
}

impl Content {
    pub fn of(cell: &[u8]) -> Self {
        let cell = text(cell);
        let reads = |mark| normalise(&cell, mark, &mut String::new());
        match (reads(DecimalMark::Point), reads(DecimalMark::Comma)) {
            _ if is_missing(&cell) => Self::Missing,
            (true, true) => Self::Number,
            (true, false) => Self::NumberWith(DecimalMark::Point),
            (false, true) => Self::NumberWith(DecimalMark::Comma),
            _ if cell
                .trim_start_matches(['-', '+', '.', '(', '$', '€', '£', '<', '>', '≤', '≥', '~', ' '])
                .starts_with(char::is_numeric) =>
            {
                Self::NearNumber
            }
            _ if cell.starts_with('#') && cell.ends_with(['!', '?']) => Self::NearNumber,
            _ => Self::Word,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::NumberWith(_))
    }
}

/// Whether a spreadsheet would run this string, or turn it into a number, a date or a truth value. Apostrophes
/// in front do not count, so that adding one and removing one undo each other.
pub(super) fn needs_apostrophe(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let start = text.trim_start();
    let is_figures = |c: char| c.is_ascii_digit() || " .,/-+:%eE$()".contains(c);
    text.starts_with(['\t', '\r'])
        || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || (start.chars().all(is_figures) && start.contains(|c: char| c.is_ascii_digit()))
        || ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(start))
}

pub(super) fn without_apostrophe(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(text)
}
