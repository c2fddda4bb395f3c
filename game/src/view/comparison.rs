//! Draws the table that compares the solvers.

use eframe::egui::{Align, Color32, Context, Frame, Id, Label, Layout, Modal, RichText, Ui, vec2};

use super::{board, theme};
use crate::controller::{Command, Comparison, Row};
use crate::solver::StopReason;
use crate::words;

const WIDTHS: [f32; 4] = [210.0, 110.0, 130.0, 90.0];

pub fn show(context: &Context, comparison: &Comparison, commands: &mut Vec<Command>) {
    let frame = Frame::new()
        .fill(theme::PANEL)
        .stroke((1.0, theme::CONTROL))
        .corner_radius(14)
        .inner_margin(24);
    let modal = Modal::new(Id::unique("comparison"))
        .frame(frame)
        .backdrop_color(Color32::from_black_alpha(170));
    let shown = modal.show(context, |ui| {
        ui.set_width(WIDTHS.iter().sum::<f32>() + 3.0 * ui.spacing().item_spacing.x);
        ui.horizontal_top(|ui| {
            board::miniature(ui, comparison.board(), 104.0);
            ui.add_space(12.0);
            ui.vertical(|ui| {
                ui.heading("Every method on this board");
                let about = format!(
                    "They search in turn, each for at most {} seconds. A better score turns a search \
                     back sooner, so it visits fewer boards on its way to the same answer.",
                    Comparison::MAX_SEARCH_TIME.as_secs()
                );
                ui.label(RichText::new(about).color(theme::FAINT));
            });
        });
        ui.add_space(8.0);
        line(ui, ["Method", "Moves", "Boards visited", "Time"].map(String::from), theme::FAINT);
        ui.separator();
        for (solver, row) in comparison.rows() {
            let ([moves, visited, time], colour) = cells(&row);
            line(ui, [solver.name().into(), moves, visited, time], colour);
        }
        ui.add_space(8.0);
        let name = if comparison.is_running() { "Cancel" } else { "Close" };
        ui.with_layout(Layout::top_down(Align::Max), |ui| ui.button(name).clicked()).inner
    });
    if shown.inner || shown.should_close() {
        commands.push(Command::CloseComparison);
    }
}

fn cells(row: &Row) -> ([String; 3], Color32) {
    let only = |text: &str| [text.into(), String::new(), String::new()];
    match row {
        Row::Waiting => (only(""), theme::FAINT),
        Row::Running(progress) => match progress.table_progress() {
            Some(fraction) => (only(&format!("tables: {:.0}%", fraction * 100.0)), theme::BLUE),
            None => {
                let depth = format!("depth {}", progress.bound());
                ([depth, words::number(progress.visited()), String::new()], theme::BLUE)
            }
        },
        Row::Done(result) => {
            let (moves, colour) = match &result.solution {
                Ok(solution) => (solution.len().to_string(), theme::TEXT),
                Err(StopReason::TooLarge(_)) => return (only("up to 4×4"), theme::FAINT),
                Err(StopReason::OutOfTime) => ("out of time".into(), theme::RED),
                Err(_) => ("gave up".into(), theme::RED),
            };
            let time = result.time.map(words::time).unwrap_or_default();
            ([moves, words::number(result.visited), time], colour)
        }
    }
}

fn line(ui: &mut Ui, cells: [String; 4], colour: Color32) {
    ui.spacing_mut().interact_size.y = 22.0;
    ui.horizontal(|ui| {
        for (column, (text, width)) in cells.into_iter().zip(WIDTHS).enumerate() {
            let layout = if column == 0 {
                Layout::left_to_right(Align::Center)
            } else {
                Layout::right_to_left(Align::Center)
            };
            ui.allocate_ui_with_layout(vec2(width, 22.0), layout, |ui| {
                ui.set_width(width);
                ui.add(Label::new(RichText::new(text).color(colour)).extend());
            });
        }
    });
}
