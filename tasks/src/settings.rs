//! Options by name, as the bindings are given them. A name is a flag of the command, without its dashes.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use clap::{Arg, ArgAction, Args, Command};
use serde_json::{Value as Json, json};
use spirl::{Error, ErrorKind};

use crate::Failure;

/// How many sets of options a thread keeps parsed. Parsing one costs as much as compiling a small shader.
const REMEMBERED: usize = 16;

thread_local! {
    static PARSED: RefCell<Vec<(Settings, Rc<dyn Any>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(Vec<Setting>);

#[derive(Clone, Debug, PartialEq)]
struct Setting {
    name: String,
    /// `None` leaves the option as it is, but its name must still be known.
    items: Option<Vec<String>>,
}

impl Settings {
    /// Gives an option a value, or a list of them. A switch takes `true` or `false`. `_` in a name stands for `-`.
    pub fn set(&mut self, name: &str, items: Option<Vec<String>>) {
        let setting = Setting { name: name.replace('_', "-"), items };
        // Options that are set anew before each call must not grow.
        self.0.retain(|earlier| *earlier != setting);
        self.0.push(setting);
    }

    /// The flags of a task, as if these settings had been its command line.
    pub fn parse<T: Args + 'static>(&self) -> Result<Rc<T>, Failure> {
        // A caller's own thread-local destructors may call in after this one has run.
        let remembered = PARSED.try_with(|parsed| {
            let parsed = parsed.borrow();
            parsed.iter().filter(|(own, _)| own == self).find_map(|(_, flags)| flags.clone().downcast().ok())
        });
        if let Ok(Some(flags)) = remembered {
            return Ok(flags);
        }
        let command = command::<T>();
        let words = self.command_line(&command)?;
        let flags = command.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches));
        let flags = Rc::new(flags.map_err(|error| Failure::from_clap(&error))?);
        _ = PARSED.try_with(|parsed| {
            let mut parsed = parsed.borrow_mut();
            parsed.truncate(REMEMBERED - 1);
            parsed.insert(0, (self.clone(), flags.clone()));
        });
        Ok(flags)
    }

    /// Each value is attached to its flag by `=`, so that none is taken for another flag.
    fn command_line(&self, command: &Command) -> Result<Vec<String>, Failure> {
        let misuse = |message: String| Error::new(ErrorKind::Misuse, message);
        let mut words = Vec::new();
        for (position, Setting { name, items }) in self.0.iter().enumerate() {
            let Some(option) = command.get_arguments().find(|it| it.get_long() == Some(name)) else {
                let known = command.get_arguments().filter_map(Arg::get_long);
                return Err(Failure::usage(
                    misuse(format!("this call has no option `{name}`")).suggesting(name, known),
                ));
            };
            let Some(items) = items else { continue };
            let is_replaced = self.0[position + 1..].iter().any(|it| it.name == *name && it.items.is_some());
            let flag = format!("--{name}");
            match (option.get_action(), items.join(",").as_str()) {
                (ArgAction::Append, _) => words.extend(items.iter().map(|item| format!("{flag}={item}"))),
                _ if is_replaced => {}
                (ArgAction::SetTrue, "true") => words.push(flag),
                (ArgAction::SetTrue, "false") => {}
                (ArgAction::SetTrue, other) => {
                    return Err(Failure::usage(misuse(format!("`{name}` is true or false, not `{other}`"))));
                }
                (_, list) => words.push(format!("{flag}={list}")),
            }
        }
        Ok(words)
    }
}

fn command<T: Args>() -> Command {
    T::augment_args(Command::new("spirl")).no_binary_name(true).disable_help_flag(true)
}

/// The options of a task, from which Python's type stubs are made.
pub fn describe<T: Args>() -> Json {
    let describe = |option: &Arg| {
        json!({
            "name": option.get_long(),
            "help": option.get_help().map(ToString::to_string),
            "is_switch": matches!(option.get_action(), ArgAction::SetTrue),
            "repeats": matches!(option.get_action(), ArgAction::Append),
            "value": option.get_value_names().and_then(<[_]>::first).map(ToString::to_string),
            "choices": option.get_possible_values().iter().map(|it| it.get_name()).collect::<Vec<_>>(),
        })
    };
    command::<T>().get_arguments().map(describe).collect()
}
