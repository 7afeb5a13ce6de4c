package io.jccl.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Reads a document into elements with StAX, within fixed limits, and with no DTD or entity. */
final class XmlParser {
  static final int MAX_BYTES = 16 << 20;
  static final int MAX_DEPTH = 100;
  static final int MAX_ELEMENTS = 200_000;
  static final int MAX_ATTRIBUTES = 64;

  /** A topology is ASCII. Without these, that is the same text in UTF-8, UTF-16 and UTF-32. */
  private static final Pattern PADDING =
      Pattern.compile("[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFEFF\\uFFFD]");

  /** hwloc and NCCL take "--" in a comment, and a declaration anywhere. XML takes neither. */
  private static final Pattern IGNORED = Pattern.compile("(?s)<!--.*?(-->|\\z)|<\\?.*?(\\?>|\\z)");

  private final XMLStreamReader reader;
  private int elements;

  private XmlParser(XMLStreamReader reader) {
    this.reader = reader;
  }

  /** Returns the root element. */
  static XmlElement parse(byte[] document) {
    String text =
        PADDING.matcher(new String(document, UTF_8).replace('\u00A0', ' ')).replaceAll("");
    text = IGNORED.matcher(text).replaceAll(match -> match.group().replaceAll("[^\r\n]", ""));
    if (!text.stripLeading().startsWith("<")) {
      String start = BadXmlException.quote(text.strip());
      throw new BadXmlException(
          1,
          text.isBlank()
              ? "The file holds no XML element."
              : "This is not XML: it starts with " + start + ".");
    }
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty(XMLInputFactory.IS_REPLACING_ENTITY_REFERENCES, false);
    factory.setProperty(XMLInputFactory.IS_NAMESPACE_AWARE, false);
    factory.setProperty("jdk.xml.maxElementDepth", MAX_DEPTH);
    factory.setProperty("jdk.xml.elementAttributeLimit", MAX_ATTRIBUTES);
    try {
      var parser = new XmlParser(factory.createXMLStreamReader(new StringReader(text)));
      return parser.content("", Map.of()).children().getFirst();
    } catch (XMLStreamException e) {
      int line = e.getLocation() == null ? 1 : Math.max(1, e.getLocation().getLineNumber());
      throw new BadXmlException(
          line, String.valueOf(e.getMessage()).replaceFirst("(?s)^ParseError.*?Message: ", ""));
    }
  }

  /** Reads to the end of the open element, or of the document. */
  private XmlElement content(String name, Map<String, String> attributes)
      throws XMLStreamException {
    int line = line();
    List<XmlElement> children = new ArrayList<>();
    var text = new StringBuilder();
    while (true) {
      switch (reader.next()) {
        case XMLStreamConstants.START_ELEMENT -> children.add(element());
        case XMLStreamConstants.CHARACTERS -> text.append(reader.getText());
        case XMLStreamConstants.ENTITY_REFERENCE -> {
          String entity = BadXmlException.quote(reader.getLocalName());
          throw new BadXmlException(
              line(), "The entity " + entity + " is refused: write out its value instead.");
        }
        case XMLStreamConstants.END_ELEMENT, XMLStreamConstants.END_DOCUMENT -> {
          return new XmlElement(name, line, attributes, children, text.toString().strip());
        }
        default -> {}
      }
    }
  }

  private XmlElement element() throws XMLStreamException {
    if (++elements > MAX_ELEMENTS) {
      throw new BadXmlException(line(), "The file has more than " + MAX_ELEMENTS + " elements.");
    }
    Map<String, String> attributes = new HashMap<>();
    for (int i = 0; i < reader.getAttributeCount(); i++) {
      attributes.put(reader.getAttributeLocalName(i), reader.getAttributeValue(i).strip());
    }
    return content(reader.getLocalName(), attributes);
  }

  private int line() {
    return reader.getLocation().getLineNumber();
  }
}
