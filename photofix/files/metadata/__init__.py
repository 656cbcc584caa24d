"""EXIF, XMP and IPTC as bytes, apart from the files that carry them."""
