//! Parses code from which quotations and expansions were lifted, once its nesting is known to be bounded.

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, SourceSpan, Token, parse_tokens, uncached_tokenize_str};

use super::quoting::SLOT;
use crate::limits::{SHELL_CASE_DEPTH, SHELL_DEPTH};
use crate::permissions::rules::{self, Judged, Rule};

pub(super) fn parse(code: &str) -> Judged<Program> {
    let options = ParserOptions::default();
    let tokens = uncached_tokenize_str(code, &options.tokenizer_options()).map_err(|_| rules::SYNTAX);
    let parsed = tokens.and_then(tame).and_then(|tokens| parse_tokens(&tokens, &options).map_err(|_| rules::SYNTAX));
    parsed.or_else(|rule| rule.deny(&code.split(SLOT).step_by(2).collect::<Vec<_>>().join("…")))
}

fn word(text: &str) -> Token {
    Token::Word(text.to_owned(), SourceSpan::default())
}

fn newline() -> Token {
    Token::Operator("\n".to_owned(), SourceSpan::default())
}

/// What the next word is to the grammar.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Command,
    /// After `for` or `function`; a compound command's body may follow it.
    Name,
    Argument,
    /// Inside `[[ … ]]`.
    Test,
}

/// Refuses deep nesting, and rewrites the forms that the parser misreads or backtracks over into ones that run the same
/// commands.
fn tame(tokens: Vec<Token>) -> Result<Vec<Token>, Rule> {
    let mut tamed: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut closers = Vec::new();
    let mut position = Position::Command;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        // The parser lacks `select`, which has the shape of `for`.
        let token = if position == Position::Command && token.to_str() == "select" { word("for") } else { token };
        let is_operator = matches!(token, Token::Operator(..));
        let is_pattern = matches!(tokens.peek(), Some(Token::Operator(next, _)) if next == ")" || next == "|");
        let mut opens = None;
        match (position, token.to_str()) {
            (Position::Test, _) if is_operator => continue,
            (Position::Test, "]]") => position = Position::Argument,
            (Position::Test, _) => {}
            (_, operator) if is_operator => {
                position = if operator.contains(['<', '>']) { Position::Argument } else { Position::Command };
                if operator == "(" {
                    // The parser takes `( (` for arithmetic, and would hide the commands inside.
                    tamed.extend(tamed.last().is_some_and(|last| last.to_str() == "(").then(newline));
                    opens = Some(")");
                } else {
                    closers.pop_if(|closer| *closer == operator);
                }
            }
            (Position::Name, _) => position = Position::Command,
            (Position::Command, "coproc") => continue,
            (Position::Command, "[[") => {
                tamed.push(word("test"));
                position = Position::Test;
                continue;
            }
            // In braces, since the parser would take `esac)` for one more pattern.
            (Position::Command, "case") if !is_pattern => {
                tamed.push(word("{"));
                (opens, position) = (Some("esac"), Position::Argument);
            }
            (Position::Command, "esac") if closers.pop_if(|closer| *closer == "esac").is_some() => {
                tamed.extend([token, newline(), word("}")]);
                continue;
            }
            (Position::Command, "{") if !is_pattern => opens = Some("}"),
            (Position::Command, "if") if !is_pattern => opens = Some("fi"),
            (Position::Command, "while" | "until") if !is_pattern => opens = Some("done"),
            (Position::Command, "for") if !is_pattern => (opens, position) = (Some("done"), Position::Name),
            (Position::Command, "function") => position = Position::Name,
            (Position::Command, closer @ ("}" | "fi" | "done")) => drop(closers.pop_if(|open| *open == closer)),
            (Position::Command, "then" | "else" | "elif" | "do" | "!" | "time" | "-p") => {}
            _ => position = Position::Argument,
        }
        if let Some(closer) = opens {
            closers.push(closer);
            if closers.len() > SHELL_DEPTH || closers.iter().filter(|&&open| open == "esac").count() > SHELL_CASE_DEPTH
            {
                return Err(rules::TOO_COMPLEX);
            }
        }
        // Before `>` a number is a file descriptor, and the parser panics on one that it cannot hold.
        let is_long_number = token.to_str().len() > 9 && token.to_str().bytes().all(|byte| byte.is_ascii_digit());
        tamed.push(if is_long_number { word(token.to_str()) } else { token });
    }
    if position == Position::Test || !closers.is_empty() { Err(rules::SYNTAX) } else { Ok(tamed) }
}
