<project>
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>shop</groupId>
    <artifactId>shop</artifactId>
    <version>1</version>
  </parent>
  <artifactId>shop-cart</artifactId>

  <dependencies>
    <dependency>
      <groupId>shop</groupId>
      <artifactId>shop-stock</artifactId>
      <version>1</version>
    </dependency>
  </dependencies>
</project>
