//! The examples at the end of `--help`. The tests run each.

/// A subcommand, what an example does, and its line. Those without a subcommand are for `spirl --help`.
const EXAMPLES: &[(&str, &str, &str)] = &[
    ("", "Optimise a shader", "spirl compile blur.spv -O -o small.spv"),
    ("", "See what each pass does to it", "spirl view blur.spv -o blur.html"),
    ("", "Learn a command's flags, with examples", "spirl compile --help"),
    ("compile", "Optimise for speed", "spirl compile blur.spv -O -o small.spv"),
    ("compile", "Make the smallest binary", "spirl compile blur.spv -Os --strip-debug -o small.spv"),
    ("compile", "Move to another target", "spirl compile blur.spv --target-env vulkan1.0 -o old.spv"),
    ("compile", "Optimise many, in parallel", "spirl compile shaders/*.spv -O --out-dir build"),
    ("print", "The module as it was read", "spirl print blur.spv"),
    ("print", "After some passes", "spirl print blur.spv --passes promote-locals,dce"),
    ("check", "Whether all suit a target", "spirl check shaders/*.spv --target-env vulkan1.1"),
    ("check", "For an editor or a build system", "spirl check blur.spv --message-format json"),
    ("val", "By the rules of Vulkan", "spirl val shaders/*.spv --target-env vulkan1.3"),
    ("view", "The passes of -O", "spirl view blur.spv -o blur.html"),
    ("view", "Only these passes", "spirl view blur.spv --passes inline,fold -o blur.html"),
    (
        "run",
        "Give each buffer its numbers, and print the results",
        "spirl run blur.spv -b x=1,2,3 -b y=zeros:3",
    ),
    ("run", "Look for races and stray accesses", "spirl run blur.spv -b x=1,2,3 -b y=zeros:3 --sanitize"),
    ("link", "Join a kernel and a library", "spirl link blur.spv library.spirl -o whole.spv"),
    ("reflect", "Save what a host must know", "spirl reflect blur.spv -o blur.json"),
    (
        "reduce",
        "Keep what makes a command print a word",
        "spirl reduce blur.spv -o small.spv --expect fmul -- spirl print",
    ),
    ("as", "Assemble for a target", "spirl as blur.spvasm --target-env vulkan1.2 -o blur.spv"),
    ("ops", "The overloads of one op", "spirl ops fclamp"),
    ("dis", "With names for ids", "spirl dis blur.spv"),
    ("dis", "What -O makes of it", "spirl compile blur.spv -O -o - | spirl dis -"),
    ("completions", "Save a script, for `source` in ~/.bashrc", "spirl completions bash > spirl.bash"),
];

pub fn added_to(command: clap::Command) -> clap::Command {
    let add = |command: clap::Command, name: &str| {
        let header = *command.get_styles().get_header();
        let own = EXAMPLES.iter().filter(|(subcommand, ..)| *subcommand == name);
        let lines: Vec<_> = own.map(|(_, what, line)| format!("  # {what}\n  {line}\n")).collect();
        command.after_help(format!("{header}Examples:{header:#}\n{}", lines.join("\n")))
    };
    add(command, "").mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        add(command, &name)
    })
}
