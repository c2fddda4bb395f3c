# An image with Rust and the grader. It holds no secret test.
FROM rust:@RUST@-bookworm
COPY . /setup
RUN bash /setup/setup.sh && rm -rf /setup
# Autolab's driver, if that is the platform, goes on top of this.
