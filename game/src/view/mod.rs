//! Runs the window, which draws the controller's state and turns input into commands.

mod board;
mod comparison;
mod panel;
mod status;
mod theme;

use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{
    self, Align, Button, CentralPanel, ColorImage, Context, Event, Frame, Key, Layout, Rect,
    RichText, ScrollArea, TextureHandle, TextureId, TextureOptions, Ui, UiBuilder, Vec2,
    ViewportBuilder,
};

use self::panel::Panel;
use crate::controller::{Command, Controller};
use crate::model::Direction;
use crate::picture::Picture;
use crate::words;

const TITLE: &str = "The 15-puzzle";
/// A slower frame is treated as taking this long, so that animations don't jump after a stall.
const MAX_FRAME_TIME: Duration = Duration::from_millis(100);

struct Window {
    controller: Controller,
    panel: Panel,
    texture: Option<(Arc<Picture>, TextureHandle)>,
    /// This is `None` while nothing moves, so that idle time doesn't advance the next animation.
    last_frame: Option<Instant>,
}

/// Opens the window and returns when it is closed. The error says why it couldn't be opened.
pub fn show(controller: Controller) -> Result<(), String> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux")
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
    {
        return Err("there is no display".into());
    }
    let viewport = ViewportBuilder::default()
        .with_title(TITLE)
        .with_inner_size([980.0, 740.0])
        .with_min_inner_size([900.0, 560.0])
        .with_drag_and_drop(true);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let window =
        Window { panel: Panel::new(&controller), controller, texture: None, last_frame: None };
    let start: eframe::AppCreator = Box::new(|creation| {
        theme::apply(&creation.egui_ctx);
        Ok(Box::new(window))
    });
    eframe::run_native(TITLE, options, start).map_err(|error| {
        // Only the end of the message helps the user. The rest names a place in a library's source.
        error.to_string().rsplit(": ").next().unwrap_or_default().to_owned()
    })
}

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let now = Instant::now();
        let elapsed = self.last_frame.map_or(Duration::ZERO, |last| now - last);
        self.controller.tick(elapsed.min(MAX_FRAME_TIME));
        let context = &ui.ctx().clone();
        let mut commands = self.keys_and_drops(context);
        let picture = self.texture(context);
        let controller = &self.controller;

        let frame = Frame::new().fill(theme::PANEL).inner_margin(20);
        let side_panel = egui::Panel::right("panel").exact_size(320.0).resizable(false);
        side_panel.frame(frame).show(ui, |ui| {
            ScrollArea::vertical().show(ui, |ui| self.panel.show(ui, controller, &mut commands));
        });
        CentralPanel::default().frame(frame.fill(theme::BACKGROUND)).show(ui, |ui| {
            play_area(ui, controller, picture, &mut commands);
        });
        if let Some(shown) = controller.comparison() {
            comparison::show(context, shown, &mut commands);
        }

        let has_changed = !commands.is_empty();
        commands.into_iter().for_each(|command| self.controller.handle(command));
        self.last_frame = self.controller.is_busy().then_some(now);
        if has_changed || self.controller.is_busy() {
            context.request_repaint_after(Duration::from_millis(16));
        }
    }
}

impl Window {
    fn keys_and_drops(&self, context: &Context) -> Vec<Command> {
        // A widget that has the keyboard focus gets the keys, and the game doesn't.
        let is_free =
            !context.egui_wants_keyboard_input() && self.controller.comparison().is_none();
        context.input(|input| {
            let keys = input.events.iter().filter(|_| is_free).filter_map(|event| match event {
                Event::Key { key: Key::S | Key::N | Key::Space, repeat: true, .. } => None,
                Event::Key { key, pressed: true, .. } => self.command_of(*key),
                _ => None,
            });
            let dropped = input.raw.dropped_files.first().map(|file| file.path().to_owned());
            keys.chain(dropped.map(|path| Command::OpenPicture(Box::new(|| Some(path))))).collect()
        })
    }

    fn command_of(&self, key: Key) -> Option<Command> {
        Some(match key {
            Key::ArrowUp => Command::Push(Direction::Up),
            Key::ArrowLeft => Command::Push(Direction::Left),
            Key::ArrowRight => Command::Push(Direction::Right),
            Key::ArrowDown => Command::Push(Direction::Down),
            Key::Z | Key::Backspace => Command::Undo,
            Key::N => self.panel.scramble(self.controller.board().side()),
            Key::S => self.panel.solve(),
            Key::Space => Command::PauseOrResume,
            Key::Comma => Command::StepBack,
            Key::Period => Command::StepForward,
            Key::End => Command::Skip,
            Key::Escape => Command::Stop,
            _ => return None,
        })
    }

    fn texture(&mut self, context: &Context) -> Option<TextureId> {
        let picture = self.controller.picture()?;
        self.texture.take_if(|(old, _)| !Arc::ptr_eq(old, picture));
        let (_, texture) = self.texture.get_or_insert_with(|| {
            let image = ColorImage::from_rgb([picture.pixels_across(); 2], picture.bytes());
            (Arc::clone(picture), context.load_texture("picture", image, TextureOptions::LINEAR))
        });
        Some(texture.id())
    }
}

fn play_area(
    ui: &mut Ui,
    controller: &Controller,
    picture: Option<TextureId>,
    commands: &mut Vec<Command>,
) {
    let status = controller.status();
    let all = ui.available_rect_before_wrap();
    let message_height = if status.is_code { all.height() * 0.34 } else { 100.0 };
    let (top, rest) = all.split_top_bottom_at_y(all.top() + 44.0);
    let (rest, controls) = rest.split_top_bottom_at_y(all.bottom() - 30.0);
    let (middle, message) = rest.split_top_bottom_at_y(controls.top() - message_height - 6.0);
    let within = |place: Rect| UiBuilder::new().max_rect(place);

    ui.scope_builder(within(top), |ui| {
        ui.horizontal(|ui| {
            ui.label(RichText::new(TITLE).heading());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let undo = ui.add_enabled(controller.moves() > 0, Button::new("Undo"));
                if undo.on_hover_text("Z or Backspace").clicked() {
                    commands.push(Command::Undo);
                }
                ui.add_space(6.0);
                let moves = words::count(controller.moves(), "move");
                ui.label(RichText::new(moves).heading().color(theme::GOLD));
            });
        });
    });
    let middle = middle.with_max_y(middle.bottom() - 16.0);
    let board_area =
        Rect::from_center_size(middle.center(), Vec2::splat(middle.size().min_elem().max(0.0)));
    commands.extend(board::show(ui, board_area, controller, picture).map(Command::Slide));
    ui.scope_builder(within(message.with_max_y(message.bottom() - 6.0)), |ui| {
        status::message(ui, &status)
    });
    ui.scope_builder(within(controls), |ui| status::controls(ui, controller, commands));
}
