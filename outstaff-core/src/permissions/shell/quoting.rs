//! Lifts quotations, expansions and here-documents out of shell code, in one pass.
//!
//! The parser recurses and backtracks over these, so nesting them would overflow its stack or take exponential time. It
//! also reads a here-document inside `$(…)` as code, and so fails on a commit message that holds a lone `)`. With each
//! of them replaced by a numbered slot, it sees only flat words.

use std::fmt::Write;

use brush_parser::unquote_str;

use crate::limits::SHELL_DEPTH;
use crate::permissions::paths::RUN_TIME;
use crate::permissions::rules::{self, Judged};

/// Written before and after a slot's number.
pub(super) const SLOT: char = '\0';

/// How far a `((` is followed to see whether it is arithmetic or two subshells.
const MAX_ARITHMETIC: usize = 1024;

/// Shell code with slots, and what belongs in them.
#[derive(Debug, Default)]
pub(super) struct Script {
    pub(super) code: String,
    pub(super) slots: Vec<Vec<Piece>>,
}

#[derive(Debug)]
pub(super) enum Piece {
    Text(String),
    Variable(String),
    /// A command or process substitution.
    Command(Script),
    /// Something computed from these pieces.
    Computed(Vec<Piece>),
}

pub(super) fn lift(code: &str) -> Judged<Script> {
    Scanner { rest: code, depth: 0 }.script(false)
}

impl Script {
    fn add_slot(&mut self, pieces: Vec<Piece>) {
        let _ = write!(self.code, "{SLOT}{}{SLOT}", self.slots.len());
        self.slots.push(pieces);
    }

    fn at_word_start(&self) -> bool {
        self.code.chars().next_back().is_none_or(ends_word)
    }

    fn last_word(&self) -> &str {
        self.code.trim_end_matches([' ', '\t']).rsplit(ends_word).next().unwrap_or_default()
    }

    fn at_command_start(&self) -> bool {
        const BEFORE_COMMAND: &[&str] = &["", "{", "!", "if", "then", "elif", "else", "while", "until", "do", "time"];
        self.at_word_start() && BEFORE_COMMAND.contains(&self.last_word())
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn text(text: &str) -> Vec<Piece> {
    vec![Piece::Text(text.to_owned())]
}

/// What a `)` may belong to.
#[derive(PartialEq)]
enum Open {
    Parenthesis,
    Case,
}

/// Where text with expansions in it ends.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    End,
    DoubleQuote,
    Brace { in_quotes: bool },
}

/// A here-document whose body starts on the next line.
struct HereDocument<'a> {
    slot: usize,
    delimiter: &'a str,
    strips_tabs: bool,
}

struct Scanner<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Scanner<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    fn take_until(&mut self, stop: impl FnMut(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn at_word(&self, word: &str) -> bool {
        self.rest.strip_prefix(word).is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    /// A scanner for `code`, one level further in.
    fn inner<'b>(&self, code: &'b str) -> Judged<Scanner<'b>> {
        if self.depth == SHELL_DEPTH {
            return rules::TOO_COMPLEX.deny(code);
        }
        Ok(Scanner { rest: code, depth: self.depth + 1 })
    }

    fn deeper<T>(&mut self, scan: impl FnOnce(&mut Self) -> Judged<T>) -> Judged<T> {
        let mut inner = self.inner(self.rest)?;
        let scanned = scan(&mut inner);
        self.rest = inner.rest;
        scanned
    }

    /// Scans code to its end or, in a substitution, past the closing `)`.
    fn script(&mut self, substituted: bool) -> Judged<Script> {
        let start = self.rest;
        let mut script = Script::default();
        let mut open = Vec::new();
        let mut awaited = Vec::new();
        let mut closed = false;
        while !closed && let Some(next) = self.rest.chars().next() {
            match next {
                '\\' if self.eat("\\\n") => script.code.extend(script.code.ends_with('<').then_some(' ')),
                '\\' if self.eat("\\") => script.add_slot(text(self.take_char())),
                '\'' => script.add_slot(text(self.single_quoted()?)),
                '$' if self.eat("$'") => script.add_slot(text(&self.ansi_c_quoted()?)),
                '"' | '$' if self.eat("\"") || self.eat("$\"") => script.add_slot(self.expanded(Until::DoubleQuote)?),
                '$' | '`' => script.add_slot(vec![self.expansion(false)?]),
                '#' if script.at_word_start() => drop(self.take_until(|c| c == '\n')),
                '<' if self.eat("<<<") => script.code.push_str("<<< "),
                // The parser is shown a here-string, whose slot is filled when the body is reached.
                '<' if self.eat("<<") => {
                    let strips_tabs = self.eat("-");
                    awaited.push(HereDocument { slot: script.slots.len(), strips_tabs, delimiter: self.delimiter()? });
                    script.code.push_str("<<< ");
                    script.add_slot(Vec::new());
                }
                '<' | '>' if self.eat("<(") || self.eat(">(") => {
                    script.add_slot(vec![Piece::Command(self.deeper(|inner| inner.script(true))?)]);
                }
                '\n' => {
                    script.code.push_str(self.take_char());
                    for document in awaited.drain(..) {
                        script.slots[document.slot] = self.here_document(&document, substituted)?;
                    }
                }
                '(' if let Some(computed) = self.arithmetic()? => {
                    script.code.push_str(if script.last_word() == "for" { " _ in " } else { " : " });
                    script.add_slot(vec![computed]);
                    // `do` may follow at once, where a list of words needs a `;`.
                    self.take_until(|c| c != ' ');
                    script.code.push(if self.at_word("do") || self.at_word("then") { ';' } else { ' ' });
                }
                ')' if open.is_empty() && substituted => closed = self.eat(")"),
                '[' if self.at_word("[[") && script.at_word_start() => script.code.push_str(self.take(2)),
                // The parser would read what follows a `[` as arithmetic.
                _ if next == '[' || RUN_TIME.contains(&next) => script.add_slot(text(self.take_char())),
                _ => {
                    match next {
                        '(' => open.push(Open::Parenthesis),
                        ')' => drop(open.pop_if(|open| *open == Open::Parenthesis)),
                        'c' if self.at_word("case") && script.at_command_start() => open.push(Open::Case),
                        'e' if self.at_word("esac") && script.at_command_start() => {
                            open.pop_if(|open| *open == Open::Case);
                        }
                        _ => {}
                    }
                    if open.len() > SHELL_DEPTH {
                        return rules::TOO_COMPLEX.deny(start);
                    }
                    script.code.push_str(self.take_char());
                }
            }
        }
        match awaited.first() {
            Some(document) => unclosed("<<", document.delimiter),
            None if substituted && !closed => unclosed("$(", start),
            None => Ok(script),
        }
    }

    fn single_quoted(&mut self) -> Judged<&'a str> {
        self.eat("'");
        let quoted = self.take_until(|c| c == '\'');
        if self.eat("'") { Ok(quoted) } else { unclosed("'", quoted) }
    }

    fn ansi_c_quoted(&mut self) -> Judged<String> {
        let start = self.rest;
        let mut quoted = String::new();
        loop {
            quoted.push_str(self.take_until(|c| c == '\'' || c == '\\'));
            if self.eat("'") {
                return Ok(quoted);
            } else if !self.eat("\\") {
                return unclosed("$'", start);
            }
            let (radix, most) = if self.eat("x") { (16, 2) } else { (8, 3) };
            let digits = self.take(self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
            match u8::from_str_radix(digits, radix) {
                Ok(byte) => quoted.push(byte.into()),
                Err(_) if self.eat("n") => quoted.push('\n'),
                Err(_) if self.eat("t") => quoted.push('\t'),
                Err(_) => quoted.push_str(self.take_char()),
            }
        }
    }

    /// Scans text in which only `$`, backquotes and backslashes are special.
    fn expanded(&mut self, until: Until) -> Judged<Vec<Piece>> {
        let start = self.rest;
        let in_quotes = until != Until::Brace { in_quotes: false };
        let is_special = |c| matches!(c, '$' | '`' | '\\');
        let is_quote = |c| match until {
            Until::End => false,
            Until::DoubleQuote => c == '"',
            Until::Brace { in_quotes } => c == '"' || c == '}' || (c == '\'' && !in_quotes),
        };
        let mut pieces = Vec::new();
        loop {
            let plain = self.take_until(|c| is_special(c) || is_quote(c));
            pieces.extend((!plain.is_empty()).then(|| Piece::Text(plain.to_owned())));
            match self.rest.chars().next() {
                None if until == Until::End => return Ok(pieces),
                None => return unclosed(if until == Until::DoubleQuote { "\"" } else { "${" }, start),
                Some('$' | '`') => pieces.push(self.expansion(in_quotes)?),
                Some('\\') if self.eat("\\\n") => {}
                Some('\\') if self.eat("\\") => {
                    let escapes = self.rest.starts_with(|c| is_special(c) || is_quote(c));
                    pieces.extend(text(if escapes { self.take_char() } else { "\\" }));
                }
                Some('\'') => pieces.extend(text(self.single_quoted()?)),
                Some('"') if until != Until::DoubleQuote && self.eat("\"") => {
                    pieces.extend(self.expanded(Until::DoubleQuote)?);
                }
                Some(_) => {
                    self.take_char();
                    return Ok(pieces);
                }
            }
        }
    }

    /// Scans what starts with `$` or a backquote.
    fn expansion(&mut self, in_quotes: bool) -> Judged<Piece> {
        if self.eat("`") {
            return self.backquoted();
        }
        self.eat("$");
        if let Some(computed) = self.arithmetic()? {
            Ok(computed)
        } else if self.eat("(") {
            self.deeper(|inner| inner.script(true)).map(Piece::Command)
        } else if self.eat("{") {
            let name = self.name();
            // `${NAME:+set}` tells only whether there is a value.
            let shows_value = !self.rest.trim_start_matches(':').starts_with('+');
            let mut pieces = self.deeper(|inner| inner.expanded(Until::Brace { in_quotes }))?;
            let variable = Piece::Variable(name.to_owned());
            if pieces.is_empty() {
                return Ok(variable);
            }
            pieces.extend(shows_value.then_some(variable));
            Ok(Piece::Computed(pieces))
        } else if self.rest.starts_with(['@', '*', '#', '?', '-', '$', '!']) {
            Ok(Piece::Variable(self.take_char().to_owned()))
        } else {
            let name = self.name();
            Ok(if name.is_empty() { Piece::Text("$".to_owned()) } else { Piece::Variable(name.to_owned()) })
        }
    }

    fn name(&mut self) -> &'a str {
        self.take_until(|c| !c.is_ascii_alphanumeric() && c != '_')
    }

    fn backquoted(&mut self) -> Judged<Piece> {
        let mut code = String::new();
        loop {
            code.push_str(self.take_until(|c| c == '`' || c == '\\'));
            if self.eat("`") {
                return self.inner(&code)?.script(false).map(Piece::Command);
            } else if !self.eat("\\") {
                return unclosed("`", &code);
            }
            code.push_str(if self.rest.starts_with(['$', '`', '\\']) { self.take_char() } else { "\\" });
        }
    }

    /// Scans `((…))`, if that comes next.
    fn arithmetic(&mut self) -> Judged<Option<Piece>> {
        let Some(inside) = self.rest.strip_prefix("((") else { return Ok(None) };
        let mut depth = 1;
        let end = inside.bytes().take(MAX_ARITHMETIC).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        let Some((expression, Some(rest))) = end.map(|end| (&inside[..end], inside[end..].strip_prefix("))"))) else {
            return Ok(None);
        };
        self.rest = rest;
        Ok(Some(Piece::Computed(self.inner(expression)?.expanded(Until::End)?)))
    }

    fn delimiter(&mut self) -> Judged<&'a str> {
        self.take_until(|c| c != ' ' && c != '\t');
        let mut quote = None;
        let delimiter = self.take_until(|c| {
            match quote {
                None if c == '\'' || c == '"' => quote = Some(c),
                Some(open) if open == c => quote = None,
                _ => {}
            }
            quote.is_none() && ends_word(c)
        });
        if delimiter.is_empty() || delimiter.contains('\n') { rules::SYNTAX.deny("<<") } else { Ok(delimiter) }
    }

    fn here_document(&mut self, document: &HereDocument, substituted: bool) -> Judged<Vec<Piece>> {
        let end = unquote_str(document.delimiter);
        let mut body = String::new();
        while !self.rest.is_empty() {
            self.take_until(|c| c != '\t' || !document.strips_tabs);
            let after = self
                .rest
                .strip_prefix(&end)
                .filter(|after| after.is_empty() || after.starts_with('\n') || (substituted && after.starts_with(')')));
            if let Some(after) = after {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                let is_quoted = end != document.delimiter;
                return if is_quoted { Ok(vec![Piece::Text(body)]) } else { self.inner(&body)?.expanded(Until::End) };
            }
            body.push_str(self.take(self.rest.find('\n').map_or(self.rest.len(), |at| at + 1)));
        }
        unclosed("<<", document.delimiter)
    }
}

fn unclosed<T>(opener: &str, inside: &str) -> Judged<T> {
    rules::SYNTAX.deny_with(&format!("{opener}{inside}"), Some("What starts here is never closed."))
}
