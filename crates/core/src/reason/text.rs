//! Rules on error text, by its kind and not by its exact sentence. In each list the first match wins.
//! They run only once a field has said that something failed, and never on the model's prose.

use std::sync::OnceLock;

use regex::bytes::Regex;

use super::{catalogue::*, redact::compile};

/// A pattern that is compiled when it is first needed.
pub struct Pattern(&'static str, OnceLock<Regex>);

impl Pattern {
    pub const fn new(pattern: &'static str) -> Self {
        Self(pattern, OnceLock::new())
    }

    fn regex(&self) -> &Regex {
        self.1.get_or_init(|| compile(self.0))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// The groups of the first match. One that took no part is empty.
    pub fn groups<'t, const N: usize>(&self, text: &'t str) -> Option<[&'t str; N]> {
        let found = self.regex().captures(text.as_bytes())?;
        Some(std::array::from_fn(|i| found.get(i + 1).and_then(|group| text.get(group.range())).unwrap_or("")))
    }
}

pub type Rule = (&'static Row, Pattern);

macro_rules! rules {
    ($(#[$about:meta])* $name:ident { $($row:ident $pattern:literal,)* }) => {
        $(#[$about])*
        pub static $name: [Rule; [$($pattern),*].len()] = [$(($row, Pattern::new($pattern)),)*];
    };
}

pub fn first_match(rules: &[Rule], text: &str, allowed: impl Fn(&Row) -> bool) -> Option<&'static Row> {
    if text.is_empty() {
        return None;
    }
    rules.iter().find(|(row, pattern)| allowed(row) && pattern.matches(text)).map(|(row, _)| *row)
}

rules! {
    /// What the CLI or the SDK says when it will not start.
    STARTUP {
        PROXY_INVALID r"invalid proxy (url|setting)",
        BYPASS_ROOT r"cannot be used with root|with root/sudo",
        CWD_UNAVAILABLE r"(current|working) directory (no longer exists|does not exist|was deleted)|can(no|')t access working directory|uv_cwd",
        TEMP_DIR_UNUSABLE r"mkdir '[^'\n]*[/\\]claude(-\d+)?'|temp(orary)? directory [^\n]*(unsafe|owned by|could not|not a directory|refus)",
        SANDBOX_REQUIRED_UNAVAILABLE r"sandbox (is )?required but",
        RESUME_TARGET_NOT_FOUND r"no (conversations?|message) found (with|to)",
        SESSION_ID_IN_USE r"session id \S+ is already in use",
        SESSION_HELD_BY_BACKGROUND r"session [^\n]*running (in the|as a) background",
        WORKTREE_UNVERIFIED r"could not verify worktree",
        WORKTREE_RESUME_REFUSED r"cannot resume into worktree",
        CONFIG_FILE_INVALID r"configuration error in |configuration file [^\n]*(corrupt|invalid json)",
        INITIALIZE_NOT_FIRST r"--await-initialize requires",
        MANAGED_SETTINGS_NOT_DELIVERED r"--managed-settings-in-initialize \w",
        INITIALIZE_FIELDS_NOT_DELIVERED r"--initialize-fields \w",
        ORG_VERIFY_FAILED r"unable to verify organi[sz]ation",
        ORG_PIN_API_KEY_CONFLICT r"managed settings require a [^\n]*(login|sign-in)",
        ORG_PIN_MISMATCH r"belongs to organi[sz]ation[^\n]*\s[^\n]*requires",
        SIDELOAD_FLAGS_DISABLED r"disableSideloadFlags",
        PROVIDER_NOT_ALLOWED r"allowedProviders",
        REMOTE_SETTINGS_REQUIRED_UNAVAILABLE r"requires remote managed settings",
        MANAGED_SETTINGS_INVALID r"managed[- ](policy )?settings[^\n]*(could not be (parsed|read)|empty array|invalid)",
        CLI_VERSION_TOO_OLD r"older than the minimum version|version of claude code [^\n]*needs an update",
        SHELL_TOOL_MISSING r"requires (either )?git[- ](bash|for windows)|no suitable shell found",
        EXECUTABLE_NOT_FOUND r"(executable|native (cli )?binary)( for \S+)? not found",
        EXECUTABLE_LAUNCH_FAILED r"failed to (launch|spawn claude)",
        INVALID_OPTIONS r"unknown option|error: (option '|required option|too many arguments)|settings file not found|invalid (json provided|mcp configuration|session id|settings)|cannot be (the same as|used with|used together)|cannot (use|specify) both|--[a-z-]+(=\S+)? (requires|can only be used|must be|is not (a )?valid)|input must be provided|not yet supported with|unsupported plugin type|(mcp config|system prompt) file not found",
        DISK_FULL r"\bENOSPC\b|\bEDQUOT\b|no space left on device",
        FILE_SYSTEM_ERROR r"\b(ENOTDIR|EROFS|EACCES|EPERM): [^\n]*, (mkdir|open|scandir)",
    }
}

rules! {
    /// What the CLI, the API or a gateway says about a failed request.
    API {
        RATE_LIMITED r"not your usage limit|(requests|tokens) per (min|sec)|rate limit reached for",
        NO_CREDIT r"credit balance|insufficient[ _](balance|credits?|funds|quota)|out of (usage credits|credits?\b)|org is out of usage|requires (usage|more) credits|usage credits (are )?required|extra usage is required|payment required|exceeded ?budget|budget (has been )?exceeded|billing[ _](error|details|issue)|seat type doesn.{1,3}t include|usage allocation has been disabled|usage limit is set to \$0",
        USAGE_LIMIT_REACHED r"you(.{1,3}ve| have) (hit|reached) your [^\n]{0,60}(limit|budget|cap)|(usage|weekly|session|daily|monthly|hour|opus|sonnet|spend(ing)?) (limit|cap)s? (reached|exceeded|exhausted)|out of extra usage|regain access on|limit (will )?resets? (at|on)",
        ORG_DISABLED r"disabled organi[sz]ation|organi[sz]ation has been disabled",
        OAUTH_ORG_NOT_ALLOWED r"organi[sz]ation (has disabled|does not have access)|disabled for your org|account does not have access to claude|only authori[sz]ed for use with",
        GATEWAY_SIGNIN_REQUIRED r"not signed in to the [^\n]{0,20}gateway",
        NO_CREDENTIAL r"not logged in|missing api key|could not resolve authentication",
        CLOUD_CREDENTIAL_ERROR r"(aws|google|gcp|azure|cloud)[^\n]{0,30}(credentials|authentication failed)|could not load (the default )?credentials|security token [^\n]{0,40}(expired|invalid)|invalid_grant",
        AUTHENTICATION_FAILED r"invalid (x-)?api[ -]key|api key [^\n]{0,20}(invalid|not valid|expired)|authentication[_ ](error|failed)|failed to authenticate|(oauth (token|session)|login) (has )?(been )?(expired|revoked)|invalid bearer token|unauthori[sz]ed",
        CLI_VERSION_TOO_OLD r"does not support this model; version|newer version of claude code",
        MODEL_NOT_FOUND r"issue with the selected model|model[^\n]{0,60}(not found|does not exist|not available|identifier is invalid)|(invalid|unknown) model|not_found_error[^\n]{0,30}model|not available with the claude \w+ plan",
        OVERLOADED r"overloaded|experiencing high (load|demand)",
        PROMPT_TOO_LONG r"(prompt|input|conversation) (is )?too long|(exceed|maximum|reach|than|fit|too (large|big))[^\n]{0,60}context (window|length|limit)|context[ _]?(window|length|limit)[^\n]{0,20}(exceed|reached|full)",
        REQUEST_TOO_LARGE r"request[_ ](entity )?too[_ ]large|payload too large",
        ATTACHMENT_REJECTED r"could not process (image|pdf)|\b(image|pdf)\b[^\n]{0,80}(too large|exceed|not valid|password protected|could not be processed|does not match)",
        HISTORY_INVALID r"tool use concurrency|tool_use[^\n]{0,40}(without|must be unique)|unexpected .?tool_use_id|thinking[^\n]{0,80}cannot be modified|invalid .?signature.? in .?thinking|no low surrogate|text content blocks must",
        MAX_OUTPUT_TOKENS r"output token maximum",
        REFUSAL r"violate our usage policy|can.{1,3}t help with this|blocked by content filtering",
        RATE_LIMITED r"rate[ _-]?limit|too many (requests|tokens)|throttl",
        TLS_FAILED r"certificate|\bEPROTO\b|self[- _]signed|wrong[ _]version[ _]number|\b(UNABLE_TO_VERIFY|CERT)_\w+",
        UNEXPECTED_RESPONSE r"empty or malformed response",
        REQUEST_TIMEOUT r"timed out|timeout|\bETIMEDOUT\b|no response from",
        CONNECTION_FAILED r"unable to connect|connection ?(was )?(error|closed|lost|reset|refused|dropped|failed)|socket (hang up|connection|closed)|fetch failed|can.{1,3}t reach|network error|stalled mid-stream|api error: terminated|\bE(CONN\w+|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b",
        SERVER_ERROR r#"internal server error|bad gateway|service unavailable|server error mid-response|"type":\s*"api_error""#,
    }
}

rules! {
    /// What older CLIs put in the `errors` of a turn, where newer ones have a field.
    TURN {
        INTERRUPTED r"request was aborted|interrupted by user|^AbortError",
        MAX_TURNS r"reached maximum number of turns",
        MAX_BUDGET r"(reached|exceeded) (maximum|usd) budget",
        STRUCTURED_OUTPUT_INVALID r"failed to provide valid structured output",
        MALFORMED_TOOL_USE r"tool call could not be parsed",
        DISK_FULL r"\bENOSPC\b|\bEDQUOT\b",
    }
}
