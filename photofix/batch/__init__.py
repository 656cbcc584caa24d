"""Many photos at once: plan the outputs, run them on workers, record what is done, report.

`folder.fix_folder` tells the whole story. The process that plans never decodes a photo, so no file can crash it.
"""
