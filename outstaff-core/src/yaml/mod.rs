//! Reading the YAML files that people write.

mod shapes;

pub use shapes::{TextOr, one_or_many};

/// What a word says where only yes or no can be meant. Anywhere else, `on` and `no` are text.
pub(crate) fn switch(word: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if among(["true", "yes", "on"]) { Some(true) } else { among(["false", "no", "off"]).then_some(false) }
}
