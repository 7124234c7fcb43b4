//! How much of each input is taken. A test holds `docs/limits.md` to these figures, and to those that belong to the
//! [protocol](crate::protocol::FRAME_LIMIT), to [verbs](crate::verbs::TEXT_LIMIT), to
//! [chat](crate::chat::MESSAGE_LIMIT) and to [notes](crate::notes::NOTE_LIMIT).

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A team file, a script or a scenario.
pub const YAML_BYTES: usize = MIB;
/// Lists and maps inside each other.
pub const YAML_DEPTH: usize = 64;
/// The entries of one list or map.
pub const YAML_ENTRIES: usize = 20_000;
/// What anchors and aliases copy in all.
pub const YAML_COPIED_BYTES: usize = 16 * MIB;

/// The rounds of a script that have a `title`.
pub const SCRIPT_TITLES: usize = 200;
/// The regular expression of one `title`.
pub const SCRIPT_TITLE_BYTES: usize = 1000;

/// The files of a team's catalog. A model reads all of it.
pub const CATALOG_FILES: usize = 1000;
/// One of them.
pub const CATALOG_FILE_BYTES: usize = 256 * KIB;
/// One `{{ … }}` or `{% … %}`.
pub const CATALOG_TAG_BYTES: usize = 200;
/// The `elif` tags of one file.
pub const CATALOG_ELIFS: usize = 50;

/// A secret's file.
pub const SECRET_BYTES: usize = MIB;
/// The file that holds an agent's notes.
pub const NOTES_FILE_BYTES: usize = MIB;

/// A shell line, here-documents included.
pub const SHELL_LINE_BYTES: usize = MIB;
/// Substitutions, compound commands and wrappers inside each other.
pub const SHELL_DEPTH: usize = 32;
/// `case` inside `case`. The parser's time doubles with each.
pub const SHELL_CASE_DEPTH: usize = 6;

/// A request to the API, to the dashboard or to a round's socket.
pub const REQUEST_BYTES: usize = 8 * MIB;
/// A webhook's delivery: the most that any supported service sends.
pub const WEBHOOK_BYTES: usize = 25 * MIB;
/// A request from an agent in another process to the built-in workplace: the largest attachment, in Base64.
pub const WORKPLACE_REQUEST_BYTES: usize = 36 * MIB;
/// A request to `ost mcp`.
pub const MCP_REQUEST_BYTES: usize = 4 * MIB;
/// A reply from an outside service.
pub const SERVICE_REPLY_BYTES: usize = 64 * MIB;
/// One message from a runtime or an MCP server.
pub const PROGRAM_MESSAGE_BYTES: usize = 16 * MIB;

/// A human's message to a round.
pub const TELL_CHARS: usize = 4000;
/// A question between agents, or its answer.
pub const QUESTION_CHARS: usize = 16_000;
/// The messages that one post to an outside chat service is split into.
pub const POST_PARTS: usize = 1000;

/// A title on the built-in workplace.
pub const TITLE_CHARS: usize = 4096;
/// The name of a label, field or attached file there.
pub const NAME_CHARS: usize = 255;
/// A description, comment, document or message there, and a post to an outside chat service.
pub const BODY_BYTES: usize = 2 * MIB;
/// Labels or number fields on a ticket there, and inline comments in a review.
pub const MOST_IN_A_LIST: usize = 250;
/// An attachment there.
pub const ATTACHMENT_BYTES: usize = 25 * MIB;

/// A push to the built-in forge.
pub const PUSH_BYTES: usize = 2048 * MIB;
/// The refs that it updates.
pub const REFS_IN_A_PUSH: usize = 10_000;
/// The full name of one.
pub const REF_NAME_BYTES: usize = 250;
/// What a fetch may say about the commits that it has and wants.
pub const FETCH_REQUEST_BYTES: usize = 16 * MIB;

/// A limit in the largest unit that divides it: `256 KiB`.
pub fn in_units(bytes: usize) -> String {
    let unit = [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|(bits, _)| bytes.is_multiple_of(1 << bits));
    unit.map_or_else(|| format!("{bytes} bytes"), |(bits, unit)| format!("{} {unit}", bytes >> bits))
}
