# For a student's repository, made by `grader handout`: save as .gitlab-ci.yml.
grade:
  # The version that the course grades with.
  image: rust:1.95.0
  script:
    - cargo run --package grader -- --format junit --output report.xml || true
    - cargo run --package grader
  artifacts:
    when: always
    reports:
      junit: report.xml
