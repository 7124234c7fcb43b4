//! An Outstaff runtime that follows a script in place of a model.

mod file;
mod script;
mod session;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use file::ScriptFile;
use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::team::Integration;
use outstaff_core::work::UsageWindow;
use outstaff_ports::{
    Adapter, AdapterContext, CheckedFile, PortError, PortResult, RoundHost, Runtime, Session, SessionSpec,
};
use session::ScriptSession;

const FILE: AdapterOption = AdapterOption {
    name: "file",
    about: "the script, from the team file's folder",
    required: true,
    shape: OptionShape::Text,
};

/// The adapter `script`: a runtime with no model, for the demo, tests, benchmarks and rehearsing a team.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScriptAdapter;

#[async_trait]
impl Adapter for ScriptAdapter {
    fn descriptor(&self) -> Descriptor {
        let capabilities = &[Capability::RuntimePermissions];
        let runtime = PortDescriptor { options: &[FILE], capabilities, ..PortDescriptor::new(PortKind::Runtime) };
        Descriptor { name: "script".into(), ports: vec![runtime] }
    }

    fn check_files(&self, chosen: &Integration, team_dir: &Path) -> Vec<CheckedFile> {
        let name = chosen.options.get(FILE.name).and_then(|name| name.as_str());
        Vec::from_iter(name.map(|name| ScriptFile::new(team_dir.join(name)).check()))
    }

    async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        let name = context.text_option(PortKind::Runtime, FILE.name).ok_or_else(|| {
            PortError::NotSetUp("The runtime `script` has no script. Add `file: script.yaml` beside `adapter`.".into())
        })?;
        let file = ScriptFile::new(context.team_dir.join(name));
        file.current()?;
        Ok(Arc::new(ScriptRuntime(file)))
    }
}

struct ScriptRuntime(ScriptFile);

#[async_trait]
impl Runtime for ScriptRuntime {
    async fn open(&self, spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        // A script names no session, so this one is from the runtime that the person had before.
        if let Some(session) = &spec.resume {
            return Err(PortError::NotFound(format!("A script cannot resume the session {session}.")));
        }
        let steps = self.0.current()?.steps_for(&spec).to_vec();
        Ok(Box::new(ScriptSession::new(steps, spec, host)))
    }

    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        Ok(Vec::new())
    }
}
