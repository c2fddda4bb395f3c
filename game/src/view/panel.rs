//! Draws the side panel, with the controls for new games, solvers and the look of the tiles.

use eframe::egui::{Button, ComboBox, DragValue, Grid, Key, RichText, TextEdit, Ui, vec2};

use super::theme;
use crate::controller::{Command, Controller, DEFAULT_SCRAMBLE_MOVES};
use crate::model::Side;
use crate::solver::{Method, Scoring, Solver};

const SCORINGS: [(Scoring, &str); 4] = [
    (Scoring::Patterns, "Pattern databases"),
    (Scoring::LinearConflict, "Linear conflict"),
    (Scoring::Manhattan, "Manhattan distance"),
    (Scoring::None, "None"),
];

/// The panel's current settings, which take effect when the user presses a button.
pub struct Panel {
    scramble: u16,
    typed: String,
    /// `None` stands for the student's solver.
    method: Option<Method>,
    scoring: Scoring,
    shows_search: bool,
}

impl Panel {
    pub fn new(controller: &Controller) -> Self {
        Self {
            scramble: DEFAULT_SCRAMBLE_MOVES,
            typed: String::new(),
            method: controller.student().is_none().then_some(Method::Fast),
            scoring: Scoring::Patterns,
            shows_search: false,
        }
    }

    pub fn scramble(&self, side: Side) -> Command {
        Command::Scramble { side, moves: self.scramble }
    }

    pub fn solve(&self) -> Command {
        self.method.map_or(Command::RunStudentSolver, |method| Command::Solve {
            solver: Solver::new(method, self.scoring),
            shows_search: self.shows_search,
        })
    }

    pub fn show(&mut self, ui: &mut Ui, controller: &Controller, commands: &mut Vec<Command>) {
        section(ui, "NEW GAME");
        self.new_game(ui, controller.board().side(), commands);
        ui.add_space(16.0);
        section(ui, "SOLVE");
        self.solvers(ui, controller, commands);
        ui.add_space(16.0);
        section(ui, "TILES");
        tiles(ui, controller, commands);
        ui.add_space(16.0);
        section(ui, "KEYS");
        keys(ui);
    }

    fn new_game(&mut self, ui: &mut Ui, side: Side, commands: &mut Vec<Command>) {
        let sides = Side::ALL.map(|side| (side, side.to_string()));
        commands.extend(choice(ui, side, &sides).map(|side| self.scramble(side)));
        ui.columns_const(|[left, right]| {
            let scramble = wide(left, Button::new("Scramble"));
            if scramble.on_hover_text("Random moves from solved (N)").clicked() {
                commands.push(self.scramble(side));
            }
            let moves =
                DragValue::new(&mut self.scramble).range(1..=1000).prefix("by ").suffix(" moves");
            wide(right, moves).on_hover_text("Drag, or click and type");
        });
        if wide(ui, Button::new("Random board, solvable or not")).clicked() {
            commands.push(Command::Shuffle(side));
        }
        ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.typed)
                .hint_text("Or type: 1 2 3 4 0 6 7 5 8")
                .char_limit(400);
            let field =
                ui.add(field.margin(vec2(8.0, 6.0)).desired_width(ui.available_width() - 56.0));
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if wide(ui, Button::new("Set")).clicked() || is_entered {
                commands.push(Command::Type(self.typed.clone()));
            }
        });
    }

    fn solvers(&mut self, ui: &mut Ui, controller: &Controller, commands: &mut Vec<Command>) {
        let methods =
            [(Method::Fast, "Fast"), (Method::Optimal, "Optimal"), (Method::Dfs, "Depth-first")];
        let methods = methods.map(|(method, name)| (Some(method), name.to_owned()));
        self.method = choice(ui, self.method, &methods).unwrap_or(self.method);
        if let Some(student) = controller.student() {
            let name = student.file.file_name().unwrap_or(student.file.as_os_str());
            let own = [(None, format!("Your solver: {}", name.display()))];
            self.method = choice(ui, self.method, &own).unwrap_or(self.method);
        }
        ui.label(RichText::new(about(self.method)).small().color(theme::FAINT));
        ui.add_enabled_ui(self.method == Some(Method::Optimal), |ui| {
            ui.horizontal(|ui| {
                ui.label("Score");
                let chosen = SCORINGS
                    .iter()
                    .find(|(it, _)| *it == self.scoring)
                    .map_or("", |(_, name)| name);
                ComboBox::from_id_salt("score")
                    .width(ui.available_width())
                    .selected_text(chosen)
                    .show_ui(ui, |ui| {
                        for (scoring, name) in SCORINGS {
                            ui.selectable_value(&mut self.scoring, scoring, name);
                        }
                    });
            });
        });
        ui.add_enabled_ui(self.method.is_some(), |ui| {
            ui.checkbox(&mut self.shows_search, "Show the search")
        });
        ui.columns_const(|[left, right]| {
            let solve =
                Button::new(RichText::new("Solve").color(theme::DARK_TEXT)).fill(theme::GOLD);
            if wide(left, solve).on_hover_text("From the board as it is now (S)").clicked() {
                commands.push(self.solve());
            }
            if wide(right, Button::new("Compare all")).clicked() {
                commands.push(Command::Compare);
            }
        });
    }
}

fn about(method: Option<Method>) -> &'static str {
    match method {
        Some(Method::Fast) => "A short solution to any board, at once.",
        Some(Method::Optimal) => "The fewest moves, by IDA*. Up to 4×4.",
        Some(Method::Dfs) => "The course's blind search. For easy boards.",
        None => "The file is read again each time you solve.",
    }
}

fn tiles(ui: &mut Ui, controller: &Controller, commands: &mut Vec<Command>) {
    let looks = [(false, "Numbers".to_owned()), (true, "Picture".to_owned())];
    commands.extend(choice(ui, controller.picture().is_some(), &looks).map(Command::ShowPicture));
    if wide(ui, Button::new("Open a picture…")).on_hover_text("Or drop one on the window").clicked()
    {
        // The dialog is created here because macOS requires that to happen on the main thread.
        let dialog = rfd::AsyncFileDialog::new()
            .add_filter("Pictures", &["png", "jpg", "jpeg", "PNG", "JPG", "JPEG"])
            .pick_file();
        commands
            .push(Command::OpenPicture(Box::new(|| pollster::block_on(dialog).map(Into::into))));
    }
}

fn keys(ui: &mut Ui) {
    ui.spacing_mut().interact_size.y = 16.0;
    Grid::new("keys").spacing([18.0, 3.0]).show(ui, |ui| {
        for (keys, effect) in [
            ("Arrows", "Slide a tile"),
            ("Z", "Undo"),
            ("N, S", "Scramble, solve"),
            ("Space", "Pause or resume"),
            ("Comma, full stop", "Step back, step forward"),
            ("End, Escape", "Skip, stop"),
        ] {
            ui.label(RichText::new(keys).small());
            ui.label(RichText::new(effect).small().color(theme::FAINT));
            ui.end_row();
        }
    });
}

fn section(ui: &mut Ui, title: &str) {
    ui.label(RichText::new(title).small().color(theme::FAINT).extra_letter_spacing(1.5));
}

fn wide(ui: &mut Ui, widget: impl eframe::egui::Widget) -> eframe::egui::Response {
    ui.add_sized([ui.available_width(), ui.spacing().interact_size.y], widget)
}

/// Draws a row of buttons with `current` highlighted, and returns the option that was clicked.
fn choice<T: Copy + PartialEq>(ui: &mut Ui, current: T, options: &[(T, String)]) -> Option<T> {
    ui.columns(options.len(), |columns| {
        let mut clicked = None;
        for (ui, (option, name)) in columns.iter_mut().zip(options) {
            ui.spacing_mut().button_padding.x = 2.0;
            if wide(ui, Button::new(name).truncate().selected(*option == current)).clicked() {
                clicked = Some(*option);
            }
        }
        clicked
    })
}
