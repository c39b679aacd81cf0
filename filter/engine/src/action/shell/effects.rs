//! Gathers what one command does into an action for each class and set of marks.

use super::Shell;
use super::word::Word;
use crate::action::{Action, Class, Marks, Path, Resource, url};

/// Using these touches no file.
const STREAMS: &[&str] = &["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty"];

#[derive(Default)]
pub struct Effects(Vec<Action>);

impl Effects {
    /// The resources of the action with this class and these marks, which is added if need be.
    pub fn note(&mut self, class: Class, marks: Marks) -> Option<&mut Vec<Resource>> {
        let fits = |action: &Action| action.class == Some(class) && action.marks == marks;
        if !self.0.iter().any(fits) {
            self.0.push(Action::new(class, Vec::new()).marked(marks));
        }
        self.0.iter_mut().find(|it| fits(it)).map(|it| &mut it.resources)
    }

    pub fn add(&mut self, class: Class, marks: Marks, resource: Resource) {
        if let Some(resources) = self.note(class, marks)
            && resources.last() != Some(&resource)
        {
            resources.push(resource);
        }
    }

    pub fn touch(&mut self, shell: &mut Shell, class: Class, marks: Marks, word: &Word) {
        if word.text == "-" && class != Class::Delete || word.text.is_empty() || word.piped().is_some() {
            return;
        }
        let Some(path) = shell.path(word) else { return };
        let descriptor = path.as_str().strip_prefix("/dev/fd/").is_some_and(|it| it.parse::<u16>().is_ok());
        if class == Class::Delete || !descriptor && !STREAMS.contains(&path.as_str()) {
            self.add(class, marks, Resource::Path(path));
        }
    }

    pub fn connect(&mut self, word: &Word) {
        for resource in url::resources(&word.shown()) {
            let class = if matches!(resource, Resource::Path(_)) { Class::Read } else { Class::Egress };
            self.add(class, Marks::NONE, resource);
        }
    }

    pub fn has(&self, class: Class) -> bool {
        self.0.iter().any(|it| it.class == Some(class))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Shell {
    /// `None` once the allowance of work has run out.
    pub(super) fn path(&mut self, word: &Word) -> Option<Path> {
        let length = self.scope().cwd.as_ref().map_or(0, |it| it.as_str().len()) + word.text.len();
        self.spend(length + 64).then(|| {
            let text = word.shown();
            // A word that starts unresolved may start from the root.
            match self.scope().cwd.as_ref().filter(|_| !text.starts_with(crate::action::UNKNOWN)) {
                cwd if word.pattern => Path::pattern(cwd, &text),
                Some(cwd) => Path::in_folder(cwd, &text),
                None => Path::new(&text),
            }
        })
    }

    pub(super) fn record(&mut self, mut effects: Effects, command: impl FnOnce() -> Vec<String>) {
        let Some(last) = effects.0.pop() else { return };
        let command = command();
        self.spend(command.iter().map(|it| it.len() / 4 + 8).sum::<usize>() * (effects.0.len() + 1));
        self.actions.extend(effects.0.into_iter().map(|it| Action { command: command.clone(), ..it }));
        self.actions.push(Action { command, ..last });
    }
}
