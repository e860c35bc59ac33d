from .files import PROJECT, generated_files

for name, text in generated_files().items():
    (PROJECT / name).write_text(text)
