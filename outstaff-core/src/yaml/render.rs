//! Problems as a compiler shows them.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::{Problem, Severity};
use crate::text::{as_typed, printable};

/// A longer line is not shown.
const LONGEST_LINE: usize = 2000;

/// Whether output has colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Text alone.
    Plain,
    /// With a terminal's colours.
    Coloured,
}

/// Each problem with its line of `source` underlined, and an empty line between two. `path` names the file.
pub fn render(problems: &[Problem], path: &str, source: &str, style: Style) -> String {
    let renderer = if style == Style::Coloured { Renderer::styled() } else { Renderer::plain() };
    let source = as_typed(source);
    let lines: Vec<&str> = source.split('\n').collect();
    let path = printable(path);
    let show = |problem: &Problem| {
        let level = if problem.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(&problem.message).id(problem.code);
        let line = lines.get(problem.line.saturating_sub(1)).filter(|line| (1..=LONGEST_LINE).contains(&line.len()));
        let Some(line) = line.map(|line| printable(line)) else {
            let origin = Origin::path(&*path).line(problem.line).char_column(problem.column);
            return renderer.render(&[title.element(origin)]) + "\n";
        };
        let offset = |characters: usize| line.char_indices().nth(characters).map_or(line.len(), |(at, _)| at);
        let start = problem.column.saturating_sub(1);
        let mark = AnnotationKind::Primary.span(offset(start)..offset(start.saturating_add(problem.length)));
        let snippet = Snippet::source(&*line).line_start(problem.line).path(&*path).annotation(mark);
        renderer.render(&[title.element(snippet)]) + "\n"
    };
    problems.iter().map(show).collect::<Vec<_>>().join("\n")
}
