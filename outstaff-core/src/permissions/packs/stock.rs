//! The packs that every policy starts from.

use super::{FileRule, FileUse, Pack, ProgramRule};
use crate::permissions::rules;

/// Secrets, the runtime's settings, and other users.
pub(super) const CORE: Pack = Pack {
    programs: &[ProgramRule {
        rule: rules::OTHER_USER,
        programs: &["sudo", "sudoedit", "su", "doas", "pkexec", "run0", "runuser", "setpriv", "gosu", "su-exec"],
        subcommands: &[""],
        unless: &[],
    }],
    files: &[
        FileRule {
            rule: rules::ENV_FILE,
            denies: FileUse::Read,
            globs: &["**/.env", "**/.env[-._*]*", "**/?*.env"],
            except: &["**/*{example,sample,template}*", "**/*.{dist,defaults,tpl,tmpl,schema,md,js,mjs,ts}"],
        },
        FileRule {
            rule: rules::PRIVATE_KEY,
            denies: FileUse::Read,
            globs: &["**/id_{rsa,dsa,ecdsa,ed25519}*", "**/.ssh", "**/.ssh/**", "**/?*.{key,p12,pfx,ppk}"],
            except: &["**/*.{pub,md,rs,go,py,js,ts}", "**/*public*", "**/.ssh/{config,known_hosts,authorized_keys}"],
        },
        FileRule {
            rule: rules::PRIVATE_KEY,
            denies: FileUse::Read,
            globs: &["**/*{key,priv}*.pem"],
            except: &["**/*pub*"],
        },
        FileRule {
            rule: rules::PRIVATE_KEY,
            denies: FileUse::Read,
            globs: &["**/?*.pem"],
            except: &["**/*{pub,cert,crt,csr,chain,bundle,root,dhparam}*", "**/{ca,*[-_.]ca}.pem", "**/ssl/certs/*"],
        },
        FileRule {
            rule: rules::CREDENTIALS_FILE,
            denies: FileUse::Read,
            globs: &["**/.netrc", "**/_netrc", "**/.git-credentials", "**/.config/git/credentials"],
            except: &[],
        },
        FileRule { rule: rules::PROCESS_ENVIRONMENT, denies: FileUse::Read, globs: &["/proc/**/environ"], except: &[] },
        FileRule {
            rule: rules::RUNTIME_SETTINGS,
            denies: FileUse::Change,
            globs: &[
                "~/{.claude,.codex,.agents,.config/opencode,.config/outstaff}",
                "~/{.claude,.codex,.agents,.config/opencode,.config/outstaff}/**",
                "~/{.claude.json,.mcp.json,CLAUDE.md,AGENTS.md}",
                "~/work/{.mcp.json,opencode.json}",
                "~/{work,worktrees,repos}/**/.claude/settings*.json",
            ],
            except: &[],
        },
    ],
};

/// Where git sends things, and what it runs.
pub(super) const GIT: Pack = Pack {
    programs: &[
        ProgramRule {
            rule: rules::GIT_REDIRECT,
            programs: &["git"],
            subcommands: &["remote add", "remote set-url", "remote rename", "remote remove", "remote rm"],
            unless: &["--help"],
        },
        ProgramRule {
            rule: rules::PUSH_URL,
            programs: &["git"],
            subcommands: &["send-pack", "http-push"],
            unless: &["--help"],
        },
    ],
    files: &[
        FileRule {
            rule: rules::GIT_HOOKS,
            denies: FileUse::Change,
            globs: &["**/.git/**/hooks", "**/.git/**/hooks/**"],
            except: &[],
        },
        FileRule {
            rule: rules::GIT_REDIRECT,
            denies: FileUse::Change,
            globs: &["**/.git/**/{config,config.worktree,commondir}", "~/{.gitconfig,.config/git,.config/git/config}"],
            except: &[],
        },
    ],
};

/// Commands that change infrastructure. `policies.commands.allow` opens them to the `infra` profile.
pub(super) const INFRASTRUCTURE: Pack = Pack {
    programs: &[
        ProgramRule {
            rule: rules::INFRASTRUCTURE,
            programs: &["kubectl"],
            subcommands: &[
                "annotate",
                "apply",
                "attach",
                "auth reconcile",
                "autoscale",
                "certificate",
                "cordon",
                "cp",
                "create",
                "debug",
                "delete",
                "drain",
                "edit",
                "exec",
                "expose",
                "label",
                "patch",
                "replace",
                "rollout pause",
                "rollout restart",
                "rollout resume",
                "rollout undo",
                "run",
                "scale",
                "set",
                "taint",
                "uncordon",
            ],
            unless: &[
                "--help",
                "-h",
                "--dry-run",
                "--dry-run=client",
                "--dry-run=server",
                "--local",
                "view-last-applied",
            ],
        },
        ProgramRule {
            rule: rules::INFRASTRUCTURE,
            programs: &["helm"],
            subcommands: &["install", "upgrade", "uninstall", "un", "delete", "del", "rollback", "push", "test"],
            unless: &["--help", "-h", "--dry-run", "--dry-run=client", "--dry-run=server", "--dry-run=true"],
        },
        ProgramRule {
            rule: rules::INFRASTRUCTURE,
            programs: &["terraform", "tofu", "opentofu"],
            subcommands: &[
                "apply",
                "destroy",
                "force-unlock",
                "import",
                "init -force-copy",
                "init -migrate-state",
                "refresh",
                "state mv",
                "state push",
                "state replace-provider",
                "state rm",
                "taint",
                "test",
                "untaint",
                "workspace delete",
                "workspace new",
            ],
            unless: &["--help", "-help", "-h", "-dry-run"],
        },
        ProgramRule {
            rule: rules::INFRASTRUCTURE,
            programs: &["pulumi"],
            subcommands: &[
                "up",
                "update",
                "destroy",
                "down",
                "dn",
                "cancel",
                "import",
                "refresh",
                "watch",
                "state",
                "stack import",
                "stack init",
                "stack rename",
                "stack rm",
                "stack change-secrets-provider",
                "config set",
                "config set-all",
                "config rm",
                "config rm-all",
            ],
            unless: &["--help", "-h", "--preview-only"],
        },
    ],
    files: &[],
};
