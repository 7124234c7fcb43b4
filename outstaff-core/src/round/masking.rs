//! Keeping a known secret out of text.

/// Masking anything shorter would garble ordinary text.
pub const SHORTEST_SECRET: usize = 6;

/// The text with `***` for the secret, and for what is left of it where the text was cut, as a `…` at its start or end
/// shows.
pub fn mask(text: &str, secret: &str) -> String {
    let mut text = text.replace(secret, "***");
    let cuts = || secret.char_indices().map(|(at, _)| secret.split_at(at));
    let telling = |piece: &&str| piece.len() >= SHORTEST_SECRET;
    if let Some(cut) = text.strip_prefix('…')
        && let Some(rest) = cuts().map(|(_, end)| end).filter(telling).find_map(|end| cut.strip_prefix(end))
    {
        text = format!("…***{rest}");
    }
    if let Some(cut) = text.strip_suffix('…')
        && let Some(rest) =
            cuts().rev().map(|(start, _)| start).filter(telling).find_map(|start| cut.strip_suffix(start))
    {
        text = format!("{rest}***…");
    }
    text
}
