//! Colouring a line of code. A diff shows pieces of files, so each line is read by itself: comments, strings, numbers
//! and the words that most languages reserve.

use maud::Render;

const RESERVED: &[&str] = &[
    "False",
    "None",
    "Self",
    "True",
    "and",
    "as",
    "async",
    "await",
    "break",
    "case",
    "catch",
    "class",
    "const",
    "continue",
    "def",
    "default",
    "defer",
    "do",
    "done",
    "elif",
    "else",
    "end",
    "enum",
    "except",
    "export",
    "extends",
    "false",
    "fi",
    "final",
    "finally",
    "fn",
    "for",
    "from",
    "func",
    "function",
    "if",
    "impl",
    "import",
    "in",
    "interface",
    "let",
    "loop",
    "match",
    "mod",
    "mut",
    "new",
    "nil",
    "not",
    "null",
    "or",
    "package",
    "private",
    "pub",
    "public",
    "raise",
    "return",
    "self",
    "static",
    "struct",
    "super",
    "switch",
    "then",
    "this",
    "throw",
    "trait",
    "true",
    "try",
    "type",
    "use",
    "val",
    "var",
    "void",
    "where",
    "while",
    "with",
    "yield",
];

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    comment_starts: &'static [&'static str],
    quotes: &'static [u8],
}

impl Syntax {
    /// `None` for prose, and for what is not known.
    pub(super) fn of(path: &str) -> Option<Self> {
        let (comment_starts, quotes): (&[_], &[_]) = match path.rsplit(['.', '/']).next()? {
            // A lone `'` begins a lifetime.
            "rs" => (&["//", "/*"], b"\""),
            "c" | "cc" | "cpp" | "cs" | "css" | "dart" | "go" | "h" | "hpp" | "java" | "js" | "json" | "jsx" | "kt"
            | "mjs" | "php" | "proto" | "scala" | "scss" | "swift" | "ts" | "tsx" | "zig" => (&["//", "/*"], b"\"'`"),
            "Dockerfile" | "Makefile" | "bash" | "ex" | "exs" | "nix" | "pl" | "py" | "r" | "rb" | "sh" | "tf"
            | "toml" | "yaml" | "yml" | "zsh" => (&["#"], b"\"'"),
            "hs" | "lua" | "sql" => (&["--"], b"\"'"),
            "html" | "svelte" | "svg" | "vue" | "xml" => (&["<!--"], b"\""),
            _ => return None,
        };
        Some(Self { comment_starts, quotes })
    }

    /// Writes the line as escaped HTML.
    pub(super) fn write(self, line: &str, out: &mut String) {
        let (mut plain_from, mut at) = (0, 0);
        while at < line.len() {
            let (length, class) = self.token(line, at);
            if let Some(class) = class {
                line[plain_from..at].render_to(out);
                out.extend(["<span class=\"", class, "\">"]);
                line[at..at + length].render_to(out);
                out.push_str("</span>");
                plain_from = at + length;
            }
            at += length;
        }
        line[plain_from..].render_to(out);
    }

    /// The length of the token that starts here, and its class if it has one.
    fn token(self, line: &str, at: usize) -> (usize, Option<&'static str>) {
        let (rest, first) = (&line[at..], line.as_bytes()[at]);
        let word = rest.find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        if word > 0 {
            let class = match &rest[..word] {
                _ if first.is_ascii_digit() => Some("n"),
                word if RESERVED.binary_search(&word).is_ok() => Some("k"),
                _ => rest[word..].starts_with('(').then_some("f"),
            };
            return (word, class);
        }
        let stands_alone = at == 0 || line.as_bytes()[at - 1].is_ascii_whitespace();
        if stands_alone && self.comment_starts.iter().any(|start| rest.starts_with(start)) {
            return (rest.len(), Some("c"));
        }
        if !self.quotes.contains(&first) {
            return (1, None);
        }
        let mut is_escaped = false;
        let closes = |byte: u8| {
            let closes = byte == first && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            closes
        };
        (rest.bytes().skip(1).position(closes).map_or(rest.len(), |end| end + 2), Some("s"))
    }
}
