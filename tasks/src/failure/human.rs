//! Lays a failure out for people.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use spirl::{ErrorKind, Place};

use super::Failure;
use crate::inert;

pub fn render(failure: &Failure, in_color: bool) -> String {
    let Failure { error, input, excerpt, .. } = failure;
    // The message of a file that can't be read names it already.
    let input = input.as_deref().filter(|_| error.kind() != ErrorKind::Io);
    let level = if failure.is_warning() { Level::WARNING } else { Level::ERROR };
    let title = Group::with_title(level.primary_title(inert(error.message())));
    let at_line = |title: Group<'static>, file: &str, line: u32, column: u32| match excerpt {
        Some(excerpt) => {
            // The renderer shows ASCII's control characters as symbols. The others take two bytes, as `¿` does.
            let source = excerpt.line.replace(|letter: char| letter.is_control() && !letter.is_ascii(), "¿");
            let snippet = Snippet::source(source).line_start(line as usize).path(inert_path(file));
            title.element(snippet.annotation(AnnotationKind::Primary.span(excerpt.span.clone())))
        }
        None if column == 0 => title.element(Origin::path(inert_path(file)).line(line as usize)),
        None => {
            title.element(Origin::path(inert_path(file)).line(line as usize).char_column(column as usize))
        }
    };
    let report = match (error.place(), input) {
        (Some(&Place::Text { line, column, .. }), Some(input)) => at_line(title, input, line, column),
        (Some(Place::Source { file, line, column }), _) => {
            let input = input.iter().map(|input| Level::NOTE.message(format!("in {}", inert_path(input))));
            at_line(title, file, *line, *column).elements(input)
        }
        (Some(place), Some(input)) => title.element(Origin::path(inert_path(&format!("{input}: {place}")))),
        (Some(place), None) => title.element(Origin::path(inert_path(&place.to_string()))),
        (None, Some(input)) => title.element(Origin::path(inert_path(input))),
        (None, None) => title,
    };
    let notes = error.notes().iter().map(|note| Level::NOTE.message(inert(note)));
    let help = error.help().map(|help| Level::HELP.message(inert(help)));
    let renderer = if in_color { Renderer::styled() } else { Renderer::plain() };
    let rendered = renderer.render(&[report.elements(notes).elements(help)]);
    if error.place().is_some() || input.is_some() {
        return rendered;
    }
    // The renderer starts a margin for a source that there isn't.
    let is_margin = |line: &str| anstream::adapter::strip_str(line).to_string().trim() == "|";
    rendered.lines().filter(|line| !is_margin(line)).collect::<Vec<_>>().join("\n")
}

/// A line break in a name would pass for the start of another message.
fn inert_path(path: &str) -> String {
    inert(path).replace('\n', "\\n")
}
