//! Line icons on a grid of 16.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub(crate) enum Icon {
    Inbox,
    Team,
    Board,
    Pull,
    Why,
    Chat,
    Doc,
    Mail,
    Spend,
    Health,
    Plus,
    Check,
    Cross,
    Wait,
    Up,
    Down,
    Top,
    Outwards,
    Alert,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Inbox => "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.8h3l1-1.8H14",
            Self::Team => {
                "M3.7 5.3a2.3 2.3 0 1 0 4.6 0a2.3 2.3 0 1 0-4.6 0M1.7 13.2c.4-4.5 8.2-4.5 8.6 0M10.5 3.2a2.2 2.2 0 0 1 0 4.2M12 10c1.3.5 2.1 1.6 2.3 3.2"
            }
            Self::Board => "M2 2.5h3v11H2zM6.5 2.5h3v6h-3zM11 2.5h3V11h-3z",
            Self::Pull => {
                "M2.5 3.5a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0M4 5v9M10.5 12.5a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0M12 11V5.5a2 2 0 0 0-2-2H8M9.5 1.8L7.8 3.5l1.7 1.7"
            }
            Self::Why => "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M6.2 6.4a1.8 1.8 0 1 1 2.6 1.6c-.5.3-.8.6-.8 1.2M8 11.2v.1",
            Self::Chat => "M2 3h12v8H7.5L4.5 13.5V11H2z",
            Self::Doc => "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4",
            Self::Mail => "M2 3.5h12v9H2zM2 4l6 5 6-5",
            Self::Spend => "M2 13.5h12M4.5 11V8M8 11V3M11.5 11V6",
            Self::Health => "M1.5 8h3L6 3.5l3.5 9L11.2 8h3.3",
            Self::Plus => "M8 3.5v9M3.5 8h9",
            Self::Check => "M3.5 8.5l3 3 6-7",
            Self::Cross => "M4 4l8 8M12 4l-8 8",
            Self::Wait => "M2.5 8a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0M8 5v3l2 1.5",
            Self::Up => "M4 10l4-4 4 4",
            Self::Down => "M4 6l4 4 4-4",
            Self::Top => "M4 3.5h8M4 11l4-4 4 4",
            Self::Outwards => "M5 11l6-6M6 5h5v5",
            Self::Alert => "M8 2.5l6 11H2zM8 7v2.8M8 11.6v.1",
        }
    }
}

impl Render for Icon {
    fn render(&self) -> Markup {
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(self.path()) {} } }
    }
}
