//! `ost demo`: a real story through the real system, in a throwaway project.

mod shop;
mod story;

use std::time::{Duration, Instant};

use outstaff_core::failure::Failure;
use tracing::Level;

use self::shop::Shop;
use self::story::Story;
use crate::args::{DemoOptions, DemoRuntime, Globals};
use crate::outlet::{Outlet, start_logging};
use crate::output::Outcome;
use crate::remote::quoted;
use crate::up::{self, Assembly, Voice};

const BY_SCRIPT: &str = "A script stands in for the model, so this needs no account, and what it spends is made up. The rest is\n\
    real: the office, the tracker, the git forge, Sam's worktree and the checks. `ost demo --runtime claude` uses a model.";

const BY_MODEL: &str =
    "A real model does Sam's work, through Claude Code. That takes a few minutes, and spends tokens.";

pub(crate) async fn run(globals: &Globals, options: DemoOptions) -> Result<Outcome, Failure> {
    let (began, log, interrupted) = (Instant::now(), start_logging(Level::WARN)?, up::on_interrupt()?);
    let (who_works, patience) = match options.runtime {
        DemoRuntime::Script => (BY_SCRIPT, Duration::from_secs(60)),
        DemoRuntime::Claude => (BY_MODEL, Duration::from_secs(10 * 60)),
    };
    let shop = Shop::set_up(options.runtime)?;
    let invitation = invitation(&shop)?;
    let (team, mut watcher) = Assembly::start(&shop.project, &shop.state, shop.state.claim()?, Some(0)).await?;
    let out = Outlet::to(anstream::stdout());
    let told = Some(&out).filter(|_| !globals.json);
    told.inspect(|out| {
        out.line(format!("From a ticket to a merged pull request, with Ada (a human) and Sam (an agent).\n{who_works}"))
    });

    let mut story = Story { shop: &shop, team: &team, watcher: &mut *watcher, out: told, patience };
    let played = interrupted.unless_raised(story.play()).await;
    let played =
        played.unwrap_or_else(|| Err(Failure::new("demo.interrupted", "The demo was stopped before its end.")));
    let ending =
        format!("That took {:.1} s. In your own repository: ost init && ost up", began.elapsed().as_secs_f64());
    let outcome = match played {
        Ok(_) if !options.exit => {
            let invitation = format!(
                "\n{ending}\n\nThe demo is still up. See it in the dashboard:\n\n  {}\n\n{invitation}",
                team.dashboard
            );
            out.line(if globals.json { up::ready(&team, &invitation).to_string() } else { invitation });
            let voice = Voice::for_output(globals.json);
            up::stay_up(team, watcher, &interrupted, &out, voice, story::is_shown).await.map(|()| Outcome::Nothing)
        }
        played => {
            let stopped = team.stop().await;
            let text = if globals.json { format!("{who_works}\n{ending}") } else { format!("\n{ending}") };
            played.and_then(|data| stopped.map(|()| Outcome::of(text, data)))
        }
    };
    out.drain();
    log.drain();
    outcome
}

fn invitation(shop: &Shop) -> Result<String, Failure> {
    Ok(format!(
        "Or, in another terminal, file a ticket of your own:\n\n  \
         cd {}\n  \
         ./ost ticket create --assignee sam --title \"Sell gift cards\"\n  \
         ./ost status\n  \
         ./ost explain ACME-1\n\n\
         Ctrl-C stops it, and deletes the project.\n",
        quoted(&shop.folder())?,
    ))
}
