//! Background tasks. `background_tasks_changed` is the whole truth where the CLI sends it; older CLIs give only
//! starts and ends, and do not say which tasks are in the foreground.

use foldhash::HashMap;

use super::tools::Running;
use crate::{
    message::{Key, TaskEnd, TaskSet, TaskStart},
    snapshot::Task,
};

struct Live {
    task_type: String,
    description: String,
    /// The tool call that started it. While that call runs, the task is in the foreground.
    call: Key,
    is_subagent: bool,
    /// It reports to another subagent, not to the conversation.
    is_nested: bool,
}

#[derive(Default)]
pub struct Tasks {
    live: HashMap<String, Live>,
    live_subagents: usize,
    /// Subagents that have reported once, and will go on when a task of their own ends.
    waiting: Vec<String>,
    has_set: bool,
    /// Subagents that ended since the conversation last took input, and whether each completed.
    unheard: HashMap<String, bool>,
    /// A task ended, so a turn may follow.
    pub notification_due: bool,
    /// Something changed since the CLI last said `idle`, so that `idle` is out of date.
    pub changed: bool,
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.live.is_empty() && self.waiting.is_empty()
    }

    pub fn live_subagents(&self) -> usize {
        self.live_subagents
    }

    pub fn has_unheard_subagent(&self) -> bool {
        self.live_subagents > 0 || !self.unheard.is_empty()
    }

    pub fn ids(&self) -> Vec<String> {
        self.list(&Running::default()).into_iter().map(|task| task.task_id).collect()
    }

    pub fn list(&self, running: &Running) -> Vec<Task> {
        let task = |id: &str, task_type: &str, description: &str| Task {
            task_id: id.to_owned(),
            task_type: task_type.to_owned(),
            description: description.to_owned(),
        };
        let live = self.live.iter().filter(|(_, live)| !running.contains(live.call));
        let waiting = self.waiting.iter().filter(|id| !self.live.contains_key(*id));
        let mut tasks: Vec<_> = (live.map(|(id, live)| task(id, &live.task_type, &live.description)))
            .chain(waiting.map(|id| task(id, "local_agent", "Waiting for a task of its own")))
            .collect();
        tasks.sort_unstable_by(|a, b| a.task_id.cmp(&b.task_id));
        tasks
    }

    pub fn replace(&mut self, set: &TaskSet) {
        self.has_set = true;
        self.changed = true;
        let before = std::mem::take(&mut self.live);
        self.live_subagents = 0;
        set.tasks.iter().for_each(|task| self.add(task));
        self.waiting = set.waiting_task_ids.iter().filter_map(|id| id.owned()).collect();
        for (id, task) in before {
            if !self.live.contains_key(&id) {
                self.expect_report(id, &task);
            }
        }
    }

    pub fn start(&mut self, task: &TaskStart) {
        if task.is_backgrounded.unwrap_or(!self.has_set) && !self.live.contains_key(&*task.task_id) {
            self.add(task);
        }
    }

    fn add(&mut self, task: &TaskStart) {
        if task.ambient || task.skip_transcript || task.task_id.is_empty() {
            return;
        }
        let is_subagent = ["agent", "workflow", "teammate"].iter().any(|word| task.task_type.contains(word));
        let live = Live {
            task_type: task.task_type.to_string(),
            description: task.description[..task.description.floor_char_boundary(200)].to_owned(),
            call: task.tool_use_id,
            is_subagent,
            is_nested: task.parent_task_id,
        };
        let replaced = self.live.insert(task.task_id.to_string(), live);
        self.live_subagents += usize::from(is_subagent);
        self.live_subagents -= usize::from(replaced.is_some_and(|task| task.is_subagent));
        self.changed = true;
    }

    pub fn update(&mut self, update: &TaskEnd) {
        if matches!(&*update.patch.status, "completed" | "failed" | "killed") {
            self.end(&update.task_id, &update.patch.status);
        }
    }

    pub fn notify(&mut self, notification: &TaskEnd) {
        self.notification_due |= !notification.ambient;
        self.end(&notification.task_id, &notification.status);
    }

    fn end(&mut self, id: &str, status: &str) {
        if let Some((id, task)) = self.live.remove_entry(id) {
            self.live_subagents -= usize::from(task.is_subagent);
            self.changed = true;
            self.expect_report(id, &task);
        }
        if let Some(completed) = self.unheard.get_mut(id) {
            *completed = status == "completed";
        }
    }

    fn expect_report(&mut self, id: String, task: &Live) {
        self.notification_due = true;
        if task.is_subagent && !task.is_nested {
            self.unheard.insert(id, false);
        }
    }

    /// The conversation took input, and with it the report of every task that has ended.
    pub fn all_heard(&mut self) {
        self.notification_due = false;
        self.unheard.clear();
    }

    /// The CLI has no turn to start, so a subagent that completed had nothing more to say.
    pub fn no_report_follows(&mut self) {
        self.notification_due = false;
        self.unheard.retain(|_, completed| !*completed);
    }
}
