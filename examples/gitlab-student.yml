# For a student's repository, made by `grader handout`: save as .gitlab-ci.yml.
grade:
  image: rust:1.95
  script:
    - cargo run --package grader -- --format junit --output report.xml || true
    - cargo run --package grader
  artifacts:
    when: always
    reports:
      junit: report.xml
