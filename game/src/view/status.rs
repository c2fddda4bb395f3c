//! Draws the status message under the board, and the playback controls for a solution or a search.

use eframe::egui::{
    Align, Button, Label, Layout, Rect, RichText, ScrollArea, Sense, Slider, Ui, vec2,
};

use super::theme;
use crate::controller::{BOARDS_PER_MOVE, Bar, Command, Controller, MOVES_PER_SECOND, Status};

pub fn message(ui: &mut Ui, status: &Status) {
    let colour = theme::of_tone(status.tone);
    ui.spacing_mut().item_spacing.y = 5.0;
    ui.label(RichText::new(&status.headline).heading().color(colour));
    let detail = RichText::new(&status.detail).color(theme::FAINT);
    let label = if status.is_code {
        Label::new(detail.monospace()).selectable(true).extend()
    } else {
        Label::new(detail).selectable(false).wrap()
    };
    let area = ScrollArea::new([status.is_code, true]).auto_shrink([false, true]);
    area.min_scrolled_height(0.0).show(ui, |ui| ui.add(label));
    let Some(bar) = status.bar else { return };
    ui.add_space(3.0);
    let (track, _) = ui.allocate_exact_size(vec2(ui.available_width(), 5.0), Sense::hover());
    let (start, end) = match bar {
        Bar::Fraction(fraction) => (0.0, fraction),
        Bar::Indeterminate => {
            let start = 0.4 + 0.4 * (ui.input(|input| input.time) * 2.5).sin() as f32;
            (start, start + 0.2)
        }
    };
    ui.painter().rect_filled(track, 3.0, theme::CONTROL);
    let lit = Rect::from_min_max(track.lerp_inside([start, 0.0]), track.lerp_inside([end, 1.0]));
    ui.painter().rect_filled(lit, 3.0, colour);
}

pub fn controls(ui: &mut Ui, controller: &Controller, commands: &mut Vec<Command>) {
    let controls = controller.controls();
    let can_go_on = controls.can_step_forward;
    let pause = if controls.is_paused { "Resume" } else { "Pause" };
    let stop = if controls.is_searching { "Cancel" } else { "Stop" };
    let buttons = [
        ("Back", "One step back (comma)", controls.can_step_back, Command::StepBack),
        (pause, "Space", can_go_on, Command::PauseOrResume),
        ("Step", "One step forward (full stop)", can_go_on, Command::StepForward),
        ("Skip", "To the end (End)", can_go_on, Command::Skip),
        (stop, "Escape", controls.can_stop, Command::Stop),
    ];
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        for (name, tip, is_enabled, command) in buttons {
            let size = vec2(if name.len() > 4 || name == "Stop" { 76.0 } else { 56.0 }, 30.0);
            let button =
                ui.add_enabled_ui(is_enabled, |ui| ui.add_sized(size, Button::new(name))).inner;
            if button.on_hover_text(tip).clicked() {
                commands.push(command);
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let mut speed = controller.speed();
            let (rate, noun) = if controller.is_showing_search() {
                (speed * BOARDS_PER_MOVE, "boards")
            } else {
                (speed, "moves")
            };
            let rate = RichText::new(format!("{rate:.0} {noun}/s")).small().color(theme::FAINT);
            ui.add_sized([92.0, 30.0], Label::new(rate));
            ui.spacing_mut().slider_width = (ui.available_width() - 14.0).clamp(40.0, 220.0);
            ui.spacing_mut().interact_size.y = 20.0;
            let slider = ui
                .add(Slider::new(&mut speed, MOVES_PER_SECOND).logarithmic(true).show_value(false));
            if slider.on_hover_text("Speed").changed() {
                commands.push(Command::SetSpeed(speed));
            }
        });
    });
}
